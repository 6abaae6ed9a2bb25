// SPDX-License-Identifier: GPL-2.0
/*
 * Finds lanes that stand still. A job may wait for as long as it likes, unless it holds up another
 * context: then its own is cancelled. The driver's commands, and cancelled jobs, must end.
 */
#include <linux/module.h>

#include "context.h"

static unsigned int command_timeout_ms = 2000;
module_param(command_timeout_ms, uint, 0644);
MODULE_PARM_DESC(command_timeout_ms, "How long firmware may take over a command, by its clock");

static unsigned int job_timeout_ms = 5000;
module_param(job_timeout_ms, uint, 0644);
MODULE_PARM_DESC(job_timeout_ms, "How long a job may hold up another's, by the device's clock");

/* A context counts as held up for this long after the monitor of any device has seen it so. */
#define MAIA_HELD_UP_JIFFIES HZ

static bool maia_note_rivals(struct list_head *requests, const struct maia_request *head)
{
	struct maia_request *request;
	bool found = false;

	list_for_each_entry(request, requests, link) {
		struct maia_lease *lease = request->lease;

		if (lease != head->lease && request->serial > head->serial &&
		    !READ_ONCE(lease->cancelled)) {
			WRITE_ONCE(lease->held_up_until, jiffies + MAIA_HELD_UP_JIFFIES);
			found = true;
		}
	}
	return found;
}

/* A kernel borrows its tile's queues, so it and their jobs wait for each other too. */
static bool maia_holds_others_up(struct maia_rings *rings, unsigned int index,
				 const struct maia_request *head)
{
	unsigned int own = (index - MAIA_FIXED_LANES) % MAIA_LANES_PER_UNIT;
	struct maia_lane *unit = &rings->lanes[index - own];
	bool found = false;
	unsigned int i;

	for (i = 0; i < MAIA_LANES_PER_UNIT; i++) {
		if (i != own && i != MAIA_KERNEL_LANE && own != MAIA_KERNEL_LANE)
			continue;
		found |= maia_note_rivals(&unit[i].sent, head);
		found |= maia_note_rivals(&unit[i].held, head);
	}
	return found;
}

/* Whether an older job of a live context, on another of the tile's lanes, may be what stops it. */
static bool maia_is_held_up(struct maia_rings *rings, unsigned int index,
			    const struct maia_request *head)
{
	unsigned int own = (index - MAIA_FIXED_LANES) % MAIA_LANES_PER_UNIT;
	struct maia_lane *unit = &rings->lanes[index - own];
	struct maia_request *other;
	unsigned int i;

	for (i = 0; i < MAIA_LANES_PER_UNIT; i++) {
		if (i != MAIA_KERNEL_LANE && own != MAIA_KERNEL_LANE)
			continue;
		list_for_each_entry(other, &unit[i].sent, link)
			if (other->serial < head->serial && !READ_ONCE(other->lease->cancelled))
				return true;
	}
	return false;
}

/* How long the command at the head of a lane may take, or 0 if it may take for ever. */
static u64 maia_patience_ms(struct maia_rings *rings, unsigned int index,
			    const struct maia_request *head)
{
	/* The flash takes seconds, and the heartbeat speaks for the firmware that writes it. */
	if (index == MAIA_LANE_UPDATE)
		return 0;
	if (!head->lease)
		return command_timeout_ms;
	if (READ_ONCE(head->lease->cancelled))
		return maia_is_held_up(rings, index, head) ? 0 : command_timeout_ms;
	if (!maia_holds_others_up(rings, index, head))
		return 0;
	/* It may be waiting for a job of its own that is stuck behind the real culprit. */
	if (time_before(jiffies, READ_ONCE(head->lease->held_up_until)))
		return 2ULL * job_timeout_ms;
	return job_timeout_ms;
}

/* Returns why the device must be reset, or NULL. */
static const char *maia_examine_lane(struct maia_device *mdev, unsigned int index, u64 now)
{
	struct maia_lane *lane = &mdev->rings.lanes[index];
	struct maia_request *head = list_first_entry_or_null(&lane->sent, typeof(*head), link);
	bool cancelled = head && head->lease && READ_ONCE(head->lease->cancelled);
	u64 patience_ms = 0;

	/* Once a job is cancelled, firmware gets its full time to end it. */
	if (head && !lane->moved && cancelled == lane->head_was_cancelled)
		patience_ms = maia_patience_ms(&mdev->rings, index, head);
	lane->moved = false;
	lane->head_was_cancelled = cancelled;
	if (!patience_ms)
		lane->stalled_since_ns = now;
	if (!maia_has_timed_out(lane->stalled_since_ns, now, patience_ms))
		return NULL;

	if (!head->lease)
		return "firmware did not complete a command";
	if (cancelled)
		return "firmware did not end a cancelled job";
	dev_notice(&mdev->pdev->dev, "cancelling context %u, which holds up others on queue %#x\n",
		   head->lease->number, head->command.submit.queue);
	maia_lease_cancel(head->lease);
	return NULL;
}

const char *maia_find_stalls(struct maia_device *mdev, u64 now)
{
	const char *why = NULL;
	unsigned int index;

	spin_lock_irq(&mdev->lock);
	/* What looks stalled may have completed. */
	if (!mdev->rings.overdue)
		for (index = 0; index < mdev->rings.lane_count && !why; index++)
			why = maia_examine_lane(mdev, index, now);
	spin_unlock_irq(&mdev->lock);
	return why;
}
