// SPDX-License-Identifier: GPL-2.0
/* Sends commands, and waits for them all. */
#include <linux/slab.h>

#include "device.h"

struct maia_batch_entry {
	struct maia_request request;
	struct maia_batch *batch;
};

void maia_batch_init(struct maia_batch *batch)
{
	atomic_set(&batch->pending, 1);
	atomic_set(&batch->failed, 0);
	init_completion(&batch->done);
	batch->failure = (struct maia_completion){};
}

static void maia_batch_entry_done(struct maia_request *request)
{
	struct maia_batch_entry *entry = container_of(request, struct maia_batch_entry, request);
	struct maia_batch *batch = entry->batch;

	if (request->completion.status != MAIA_COMPLETION_DONE && !atomic_xchg(&batch->failed, 1))
		batch->failure = request->completion;
	kfree(entry);
	if (atomic_dec_and_test(&batch->pending))
		complete(&batch->done);
}

void maia_batch_add(struct maia_batch *batch, struct maia_device *mdev, u32 generation,
		    enum maia_fixed_lane lane, const struct maia_command *command)
{
	/* Closing a file cannot fail, and must take its rights away. */
	struct maia_batch_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL | __GFP_NOFAIL);

	entry->batch = batch;
	entry->request.command = *command;
	entry->request.done = maia_batch_entry_done;
	atomic_inc(&batch->pending);
	maia_send(mdev, generation, lane, &entry->request);
}

/*
 * No signal ends the wait, since the device is using the caller's memory. The monitor bounds it, by
 * the device's clock; waking now and then keeps the host's hung task detector out of that.
 */
int maia_batch_wait(struct maia_batch *batch)
{
	if (!atomic_dec_and_test(&batch->pending))
		while (!wait_for_completion_timeout(&batch->done, 10 * HZ))
			continue;
	switch (batch->failure.status) {
	case MAIA_COMPLETION_DONE:
		return 0;
	case MAIA_COMPLETION_NO_ROOM:
		return -ENOSPC;
	case MAIA_COMPLETION_XPU_RESET:
		return -ECONNRESET;
	default:
		return -EIO;
	}
}
