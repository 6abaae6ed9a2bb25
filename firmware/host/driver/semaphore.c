// SPDX-License-Identifier: GPL-2.0
/* Semaphores. A number that a context holds is its own in every synchronizer of every XPU. */
#include <linux/bitmap.h>

#include "context.h"

static DEFINE_SPINLOCK(maia_semaphores_lock);
static DECLARE_BITMAP(maia_semaphores_taken, MAIA_USER_SEMAPHORES);

static struct maia_command maia_semaphore_command(struct maia_context *context, u16 opcode,
						  u32 first)
{
	return (struct maia_command){
		.opcode = opcode,
		.semaphores = { .first = first, .count = context->semaphores[first] },
	};
}

static void maia_semaphores_forget(struct maia_context *context, u32 first)
{
	spin_lock(&maia_semaphores_lock);
	bitmap_clear(maia_semaphores_taken, first, context->semaphores[first]);
	spin_unlock(&maia_semaphores_lock);
	context->semaphores[first] = 0;
}

static void maia_semaphores_free(struct maia_context *context, u32 first)
{
	maia_context_tell_all(
		context, maia_semaphore_command(context, MAIA_COMMAND_REVOKE_SEMAPHORES, first));
	maia_semaphores_forget(context, first);
}

/* Returns the first of `count`, which the grant has set to zero, or an error. */
int maia_semaphores_take(struct maia_context *context, u32 count)
{
	unsigned long first;
	int err;

	spin_lock(&maia_semaphores_lock);
	first = bitmap_find_next_zero_area(maia_semaphores_taken, MAIA_USER_SEMAPHORES, 0, count,
					   0);
	if (first < MAIA_USER_SEMAPHORES)
		bitmap_set(maia_semaphores_taken, first, count);
	spin_unlock(&maia_semaphores_lock);
	if (first >= MAIA_USER_SEMAPHORES)
		return -ENOSPC;

	context->semaphores[first] = count;
	err = maia_context_tell_all(
		context, maia_semaphore_command(context, MAIA_COMMAND_GRANT_SEMAPHORES, first));
	if (err) {
		maia_semaphores_free(context, first);
		return err;
	}
	return first;
}

void maia_semaphores_grant_all(struct maia_context *context, struct maia_member *member,
			       struct maia_batch *batch)
{
	u32 first;

	for (first = 0; first < MAIA_USER_SEMAPHORES; first++)
		if (context->semaphores[first])
			maia_context_tell(context, member, batch,
					  maia_semaphore_command(
						  context, MAIA_COMMAND_GRANT_SEMAPHORES, first));
}

/* Once the lease has ended. */
void maia_semaphores_free_all(struct maia_context *context)
{
	u32 first;

	for (first = 0; first < MAIA_USER_SEMAPHORES; first++)
		if (context->semaphores[first])
			maia_semaphores_forget(context, first);
}

int maia_ioctl_allocate_semaphores(struct maia_context *context, struct maia_ioctl_semaphores *args)
{
	int first, err;

	if (!args->count)
		return -EINVAL;
	if (args->count > MAIA_USER_SEMAPHORES)
		return -ENOSPC;
	err = maia_context_enter(context);
	if (err)
		return err;
	first = maia_semaphores_take(context, args->count);
	mutex_unlock(&context->lock);
	if (first < 0)
		return first;
	args->first = first;
	return 0;
}

int maia_ioctl_free_semaphores(struct maia_context *context, struct maia_ioctl_semaphores *args)
{
	int err = -EINVAL;

	if (args->count || args->first >= MAIA_USER_SEMAPHORES)
		return -EINVAL;
	if (mutex_lock_interruptible(&context->lock))
		return -ERESTARTSYS;
	if (context->semaphores[args->first] && args->first != context->collective_semaphores) {
		maia_semaphores_free(context, args->first);
		err = 0;
	}
	mutex_unlock(&context->lock);
	return err;
}
