// SPDX-License-Identifier: GPL-2.0
/* Contexts: their XPUs, their leases, and keeping the protection units in step with them. */
#include <linux/idr.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "job.h"

/* The part of the host's range in which a context sees its host buffers. */
#define MAIA_HOST_SPACE_SIZE BIT_ULL(44)

static DEFINE_IDA(maia_context_numbers);
static DEFINE_MUTEX(maia_contexts_lock);
static LIST_HEAD(maia_contexts);

static void maia_lease_release(struct kref *ref)
{
	struct maia_lease *lease = container_of(ref, struct maia_lease, ref);

	ida_free(&maia_context_numbers, lease->number);
	kfree(lease);
}

void maia_lease_put(struct maia_lease *lease)
{
	kref_put(&lease->ref, maia_lease_release);
}

static int maia_lease_take(struct maia_context *context)
{
	struct maia_lease *lease = kzalloc(sizeof(*lease), GFP_KERNEL);
	int number;

	if (!lease)
		return -ENOMEM;
	number = ida_alloc_range(&maia_context_numbers, 1, MAIA_COPY_CONTEXT - 1, GFP_KERNEL);
	if (number < 0) {
		kfree(lease);
		return number == -ENOSPC ? -EUSERS : number;
	}
	kref_init(&lease->ref);
	lease->context = context;
	lease->number = number;
	lease->held_up_until = jiffies;
	context->lease = lease;
	return 0;
}

/* Has all the lease's jobs ended soon. It does not sleep; a job of the lease must be outstanding.
 */
void maia_lease_cancel(struct maia_lease *lease)
{
	struct maia_context *context = lease->context;

	WRITE_ONCE(lease->cancelled, true);
	kref_get(&context->ref);
	if (!queue_work(maia_workqueue, &context->cancel_work))
		maia_context_put(context);
}

/* Sends a command that changes the context to one XPU, if the lease is open there. */
void maia_context_tell(struct maia_context *context, struct maia_member *member,
		       struct maia_batch *batch, struct maia_command command)
{
	lockdep_assert_held(&context->lock);
	if (member->generation != READ_ONCE(member->mdev->rings.generation))
		return;
	command.context = context->lease->number;
	maia_batch_add(batch, member->mdev, member->generation, MAIA_LANE_CONTROL, &command);
}

/* The same to all, and waits. An XPU that is reset meanwhile will learn of it when it is back. */
int maia_context_tell_all(struct maia_context *context, struct maia_command command)
{
	struct maia_member *member;
	struct maia_batch batch;
	unsigned long xpu;
	int err;

	maia_batch_init(&batch);
	xa_for_each(&context->members, xpu, member)
		maia_context_tell(context, member, &batch, command);
	err = maia_batch_wait(&batch);
	return err == -ECONNRESET ? 0 : err;
}

/* Afterwards no access that was made under the lease can land. */
static void maia_lease_end(struct maia_context *context)
{
	struct maia_member *member;
	unsigned long xpu;

	if (!context->lease)
		return;
	WRITE_ONCE(context->lease->cancelled, true);
	xa_for_each(&context->members, xpu, member)
		maia_rings_cancel(member->mdev, context->lease);
	maia_context_tell_all(context, (struct maia_command){ .opcode = MAIA_COMMAND_CLOSE });
	xa_for_each(&context->members, xpu, member)
		member->generation = 0;
	maia_lease_put(context->lease);
	context->lease = NULL;
}

static void maia_lease_end_if_cancelled(struct maia_context *context)
{
	if (context->lease && READ_ONCE(context->lease->cancelled))
		maia_lease_end(context);
}

static void maia_cancel_work(struct work_struct *work)
{
	struct maia_context *context = container_of(work, struct maia_context, cancel_work);

	mutex_lock(&context->lock);
	maia_lease_end_if_cancelled(context);
	mutex_unlock(&context->lock);
	maia_context_put(context);
}

/* An XPU that is down is passed over, so that the others remain of use. */
static int maia_member_update(struct maia_context *context, struct maia_member *member)
{
	struct maia_batch batch;
	u32 generation;
	int err, sent;

	do {
		err = maia_device_await(member->mdev, &generation);
		if (err)
			return err == -ENOLINK ? 0 : err;
		if (member->generation == generation)
			return 0;
		member->generation = generation;

		maia_batch_init(&batch);
		maia_context_tell(context, member, &batch,
				  (struct maia_command){ .opcode = MAIA_COMMAND_OPEN });
		maia_semaphores_grant_all(context, member, &batch);
		sent = maia_buffers_grant_all(context, member, &batch);
		err = maia_batch_wait(&batch) ?: sent;
	} while (err == -ECONNRESET);
	/* With half of its grants, the context's jobs would fail for no fault of theirs. */
	if (err)
		maia_lease_end(context);
	return err;
}

/* Takes the context's lock, with its lease open on every XPU that is up. */
int maia_context_enter(struct maia_context *context)
{
	struct maia_member *member;
	unsigned long xpu;
	int err = -ENODEV;

	if (mutex_lock_interruptible(&context->lock))
		return -ERESTARTSYS;
	if (context->ended)
		goto unlock;
	maia_lease_end_if_cancelled(context);
	err = context->lease ? 0 : maia_lease_take(context);
	if (err)
		goto unlock;
	xa_for_each(&context->members, xpu, member) {
		err = maia_member_update(context, member);
		if (err)
			goto unlock;
	}
	return 0;

unlock:
	mutex_unlock(&context->lock);
	return err;
}

static int maia_add_member(struct maia_context *context, struct maia_device *mdev)
{
	struct maia_member *member;
	int err;

	/* Under the context's lock, this cannot miss maia_contexts_forsake(). */
	if (context->ended || READ_ONCE(mdev->unbound))
		return -ENODEV;
	member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return -ENOMEM;
	member->mdev = mdev;
	member->resets_before = READ_ONCE(mdev->resets);
	err = xa_insert(&context->members, mdev->xpu, member, GFP_KERNEL_ACCOUNT);
	if (err) {
		kfree(member);
		return err == -EBUSY ? -EEXIST : err;
	}
	maia_device_get(mdev);
	atomic_inc(&mdev->contexts);
	return 0;
}

int maia_context_attach(struct maia_context *context, struct maia_device *mdev)
{
	int err;

	if (mutex_lock_interruptible(&context->lock))
		return -ERESTARTSYS;
	err = maia_add_member(context, mdev);
	mutex_unlock(&context->lock);
	return err;
}

/* The attached XPU that a global address lies in, or NULL. */
struct maia_member *maia_member_at(struct maia_context *context, u64 address)
{
	if (!maia_is_xpu_address(address))
		return NULL;
	return xa_load(&context->members, maia_unit_xpu(maia_unit_at(address)));
}

struct maia_context *maia_context_create(struct maia_device *mdev)
{
	struct maia_context *context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	int err;

	if (!context)
		return ERR_PTR(-ENOMEM);
	kref_init(&context->ref);
	INIT_WORK(&context->cancel_work, maia_cancel_work);
	mutex_init(&context->lock);
	xa_init(&context->members);
	mt_init(&context->buffers);
	maia_heap_init(&context->host_space, MAIA_HOST_BASE, MAIA_HOST_SPACE_SIZE, PAGE_SIZE);
	xa_init_flags(&context->jobs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	INIT_LIST_HEAD(&context->ended_jobs);
	init_waitqueue_head(&context->job_ended);
	context->mdev = mdev;
	context->collective_semaphores = -1;

	mutex_lock(&maia_contexts_lock);
	list_add(&context->link, &maia_contexts);
	mutex_unlock(&maia_contexts_lock);
	err = maia_context_attach(context, mdev);
	if (err) {
		maia_context_close(context);
		return ERR_PTR(err);
	}
	return context;
}

/* Gives back all that it holds, apart from host memory that is still mapped. */
static void maia_context_end(struct maia_context *context)
{
	WRITE_ONCE(context->ended, true);
	maia_lease_end(context);
	maia_buffers_free_all(context);
	maia_semaphores_free_all(context);
	wake_up_all(&context->job_ended);
}

/*
 * For a device that has been stopped for good. When it is bound again its memory will be handed out
 * anew, so no context may keep its grants to that memory on the other XPUs.
 */
void maia_contexts_forsake(struct maia_device *mdev)
{
	struct maia_context *context;
	struct maia_member *member;

	mutex_lock(&maia_contexts_lock);
	list_for_each_entry(context, &maia_contexts, link) {
		mutex_lock(&context->lock);
		member = xa_load(&context->members, mdev->xpu);
		if (member && member->mdev == mdev)
			maia_context_end(context);
		mutex_unlock(&context->lock);
	}
	mutex_unlock(&maia_contexts_lock);
}

/* It does not wait for cancelled jobs, which may be queued behind another context's. */
void maia_context_close(struct maia_context *context)
{
	struct maia_member *member;
	unsigned long xpu;

	mutex_lock(&context->lock);
	maia_context_end(context);
	mutex_unlock(&context->lock);

	mutex_lock(&maia_contexts_lock);
	list_del(&context->link);
	mutex_unlock(&maia_contexts_lock);

	maia_jobs_disown(context);
	xa_for_each(&context->members, xpu, member) {
		atomic_dec(&member->mdev->contexts);
		maia_device_put(member->mdev);
		kfree(member);
	}
	xa_destroy(&context->members);
	maia_context_put(context);
}

static void maia_context_release(struct kref *ref)
{
	kfree(container_of(ref, struct maia_context, ref));
}

/* It does not sleep. */
void maia_context_put(struct maia_context *context)
{
	kref_put(&context->ref, maia_context_release);
}
