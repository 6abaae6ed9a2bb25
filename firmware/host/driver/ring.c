// SPDX-License-Identifier: GPL-2.0
/*
 * The command and completion rings. A command costs one register write and its completion one read:
 * the rings hold twice what can be outstanding, so neither fills, and COMPLETION_HEAD can lag.
 */
/* It has a member named `current`, so it must come before the macro of that name. */
#include <maia/regs/queue.h>

#include <linux/dma-mapping.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include <maia/launch.h>

#include "device.h"

/* An id is a lane and a scrambled count, so that a damaged one is unlikely to name a command. */
#define MAIA_ID_LANE_BITS 12
#define MAIA_ID_SCRAMBLER 0x9e3779b1U

/* Firmware's statuses and queue errors stay below this. */
#define MAIA_CODE_LIMIT 0x80

int maia_rings_create(struct maia_device *mdev)
{
	struct maia_rings *rings = &mdev->rings;
	unsigned int count = MAIA_FIXED_LANES + maia_unit_count(mdev) * MAIA_LANES_PER_UNIT;
	struct device *dev = &mdev->pdev->dev;
	unsigned int i;

	rings->entries = roundup_pow_of_two(2 * count * MAIA_QUEUE_DEPTH);
	rings->commands = dmam_alloc_coherent(dev, rings->entries * sizeof(*rings->commands),
					      &rings->commands_dma, GFP_KERNEL);
	rings->completions = dmam_alloc_coherent(dev, rings->entries * sizeof(*rings->completions),
						 &rings->completions_dma, GFP_KERNEL);
	rings->lanes = kvcalloc(count, sizeof(*rings->lanes), GFP_KERNEL);
	if (!rings->commands || !rings->completions || !rings->lanes)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		INIT_LIST_HEAD(&rings->lanes[i].sent);
		INIT_LIST_HEAD(&rings->lanes[i].held);
	}
	rings->lane_count = count;
	return 0;
}

/* After each boot, before the device is READY. */
void maia_rings_open(struct maia_device *mdev)
{
	struct maia_rings *rings = &mdev->rings;

	rings->command_tail = 0;
	rings->command_tail_written = 0;
	rings->completion_head = 0;
	rings->completion_head_written = 0;
	rings->overdue = false;
	maia_write64(mdev, MAIA_REG(COMMAND_RING), rings->commands_dma);
	maia_write64(mdev, MAIA_REG(COMPLETION_RING), rings->completions_dma);
	maia_write(mdev, MAIA_REG(RING_ENTRIES), rings->entries);
}

/* The lane of a queue that takes jobs or kernels, or -EINVAL. */
int maia_lane_of_queue(const struct maia_device *mdev, maia_handle_t queue)
{
	maia_unit_t unit = maia_handle_unit(queue);
	unsigned int number = maia_handle_number(queue);
	int index = maia_unit_index(mdev, unit);

	if (index < 0 || (number != MAIA_ENGINE_DMA && maia_unit_level(unit) != MAIA_LEVEL_TILE))
		return -EINVAL;
	if (number == MAIA_KERNEL_QUEUE)
		number = MAIA_KERNEL_LANE;
	else if (number > MAIA_ENGINE_TVP)
		return -EINVAL;
	return MAIA_FIXED_LANES + index * MAIA_LANES_PER_UNIT + number;
}

static bool maia_rings_run(const struct maia_device *mdev)
{
	return mdev->state == MAIA_STATE_READY && !mdev->failure;
}

static void maia_lane_release(struct maia_rings *rings, struct maia_lane *lane)
{
	while (lane->depth < MAIA_QUEUE_DEPTH && !list_empty(&lane->held)) {
		struct maia_request *request =
			list_first_entry(&lane->held, typeof(*request), link);

		request->command.id = rings->command_tail * MAIA_ID_SCRAMBLER << MAIA_ID_LANE_BITS |
				      (lane - rings->lanes);
		rings->commands[rings->command_tail++ & (rings->entries - 1)] = request->command;
		list_move_tail(&request->link, &lane->sent);
		if (!lane->depth++)
			lane->moved = true;
	}
}

/* writel() orders the entries before the doorbell. */
static void maia_ring_doorbell(struct maia_device *mdev)
{
	struct maia_rings *rings = &mdev->rings;

	if (rings->command_tail != rings->command_tail_written) {
		maia_write(mdev, MAIA_REG(COMMAND_TAIL), rings->command_tail);
		rings->command_tail_written = rings->command_tail;
	}
}

static void maia_finish(struct maia_rings *rings, struct maia_request *request,
			struct maia_completion completion)
{
	list_del(&request->link);
	rings->outstanding--;
	request->completion = completion;
	request->done(request);
}

void maia_send(struct maia_device *mdev, u32 generation, unsigned int lane,
	       struct maia_request *request)
{
	struct maia_rings *rings = &mdev->rings;

	spin_lock_irq(&mdev->lock);
	request->serial = rings->serial++;
	rings->outstanding++;
	list_add_tail(&request->link, &rings->lanes[lane].held);
	if (generation != rings->generation) {
		maia_finish(rings, request,
			    (struct maia_completion){ .status = MAIA_COMPLETION_XPU_RESET });
	} else if (maia_rings_run(mdev)) {
		maia_lane_release(rings, &rings->lanes[lane]);
		maia_ring_doorbell(mdev);
	}
	spin_unlock_irq(&mdev->lock);
}

/* Fails every command. Their memory may be reused at once, so the XPU must have been reset. */
void maia_rings_abandon(struct maia_device *mdev)
{
	const struct maia_completion lost = { .status = MAIA_COMPLETION_XPU_RESET };
	struct maia_rings *rings = &mdev->rings;
	struct maia_request *request, *next;
	struct maia_lane *lane;

	spin_lock_irq(&mdev->lock);
	rings->generation = rings->generation + 1 ?: 1;
	mdev->failure = NULL;
	for (lane = rings->lanes; lane != rings->lanes + rings->lane_count; lane++) {
		list_splice_tail_init(&lane->held, &lane->sent);
		lane->depth = 0;
		list_for_each_entry_safe(request, next, &lane->sent, link)
			maia_finish(rings, request, lost);
	}
	spin_unlock_irq(&mdev->lock);
}

/* Ends the lease's jobs that firmware has not seen, as a CLOSE ends the others. */
void maia_rings_cancel(struct maia_device *mdev, const struct maia_lease *lease)
{
	const struct maia_completion closed = { .status = MAIA_COMPLETION_HALTED,
						.queue_error = MAIA_QUEUE_ERROR_CLOSED };
	struct maia_rings *rings = &mdev->rings;
	struct maia_request *request, *next;
	struct maia_lane *lane;

	spin_lock_irq(&mdev->lock);
	for (lane = rings->lanes; lane != rings->lanes + rings->lane_count; lane++)
		list_for_each_entry_safe(request, next, &lane->held, link)
			if (request->lease == lease)
				maia_finish(rings, request, closed);
	spin_unlock_irq(&mdev->lock);
}

static struct maia_request *maia_find_sent(struct maia_lane *lane, u32 id)
{
	struct maia_request *request;

	list_for_each_entry(request, &lane->sent, link)
		if (request->command.id == id)
			return request;
	return NULL;
}

/* An entry has no checksum, but most of it is redundant. */
static bool maia_is_plausible(const struct maia_request *request,
			      const struct maia_completion *completion)
{
	if (completion->status >= MAIA_CODE_LIMIT || completion->queue_error >= MAIA_CODE_LIMIT ||
	    completion->reserved)
		return false;
	if (completion->status != MAIA_COMPLETION_DONE)
		return true;
	if (request->lease && completion->queue != request->command.submit.queue)
		return false;
	return !completion->queue_error && !completion->tag && !completion->address &&
	       !completion->image_error && !completion->trap && completion->slot <= 1;
}

static bool maia_takes_rights_away(const struct maia_command *command)
{
	return command->opcode == MAIA_COMMAND_CLOSE || command->opcode == MAIA_COMMAND_REVOKE ||
	       command->opcode == MAIA_COMMAND_REVOKE_SEMAPHORES;
}

/* Returns why the device must be reset, or NULL. */
static const char *maia_accept(struct maia_rings *rings, struct maia_completion completion)
{
	unsigned int index = completion.id & (BIT(MAIA_ID_LANE_BITS) - 1);
	struct maia_request *request = NULL;
	struct maia_lane *lane;

	if (index < rings->lane_count)
		request = maia_find_sent(&rings->lanes[index], completion.id);
	if (!request) {
		rings->corrupt_completions++;
		return "a completion named no command";
	}
	if (!maia_is_plausible(request, &completion)) {
		rings->corrupt_completions++;
		if (index == MAIA_LANE_CONTROL)
			return "a corrupt completion left a context's rights in doubt";
		completion = (struct maia_completion){ .status = MAIA_IOCTL_CORRUPT_COMPLETION };
	}
	if (completion.status != MAIA_COMPLETION_DONE && maia_takes_rights_away(&request->command))
		return "firmware refused to take a context's rights away";

	lane = &rings->lanes[index];
	lane->depth--;
	lane->moved = true;
	rings->completed++;
	maia_finish(rings, request, completion);
	maia_lane_release(rings, lane);
	return NULL;
}

/* How many completions are waiting. A tail that cannot be, as after a reset, counts as none. */
static u32 maia_completions_waiting(struct maia_device *mdev)
{
	struct maia_rings *rings = &mdev->rings;
	u32 in_flight = rings->command_tail - rings->completion_head;
	u32 waiting;

	if (!in_flight || !maia_rings_run(mdev))
		return 0;
	waiting = maia_read(mdev, MAIA_REG(COMPLETION_TAIL)) - rings->completion_head;
	return waiting <= in_flight ? waiting : 0;
}

static void maia_take_completions(struct maia_device *mdev, u32 count)
{
	struct maia_rings *rings = &mdev->rings;

	rings->overdue = false;
	if (!count)
		return;
	while (count--) {
		u32 slot = rings->completion_head++ & (rings->entries - 1);

		mdev->failure = maia_accept(rings, rings->completions[slot]);
		if (mdev->failure) {
			maia_monitor_kick(mdev);
			return;
		}
	}
	if (rings->completion_head - rings->completion_head_written >= rings->entries / 2) {
		maia_write(mdev, MAIA_REG(COMPLETION_HEAD), rings->completion_head);
		rings->completion_head_written = rings->completion_head;
	}
	maia_ring_doorbell(mdev);
}

/* For the interrupt. */
void maia_rings_collect(struct maia_device *mdev)
{
	spin_lock(&mdev->lock);
	maia_take_completions(mdev, maia_completions_waiting(mdev));
	spin_unlock(&mdev->lock);
}

/* For the monitor: completions that wait from one look to the next have lost their interrupt. */
void maia_rings_poll(struct maia_device *mdev)
{
	struct maia_rings *rings = &mdev->rings;
	u32 waiting;

	spin_lock_irq(&mdev->lock);
	waiting = maia_completions_waiting(mdev);
	if (waiting && rings->overdue) {
		rings->lost_interrupts++;
		maia_take_completions(mdev, waiting);
	} else {
		rings->overdue = waiting;
	}
	spin_unlock_irq(&mdev->lock);
}
