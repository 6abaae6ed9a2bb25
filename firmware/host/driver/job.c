// SPDX-License-Identifier: GPL-2.0
/* A job's life, from its start to the wait that collects it. */
#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "job.h"

/* Every queue gets collectives in one order, or two of them could wait for each other. */
static DEFINE_MUTEX(maia_collective_order);

struct maia_job *maia_job_create(struct maia_context *context, unsigned int part_count)
{
	struct maia_job *job = kzalloc(struct_size(job, parts, part_count), GFP_KERNEL_ACCOUNT);

	if (!job)
		return NULL;
	kref_get(&context->ref);
	job->context = context;
	job->part_count = part_count;
	return job;
}

static void maia_part_unstage(struct maia_part *part)
{
	maia_heap_give_back(&part->in_hbm);
	if (part->in_host) {
		dma_unmap_single(&part->mdev->pdev->dev, part->dma, part->host_size, DMA_TO_DEVICE);
		kfree(part->in_host);
		part->in_host = NULL;
		atomic_dec(&part->mdev->host_lists);
	}
}

/* For a job that never started, or has ended. It does not sleep. */
void maia_job_destroy(struct maia_job *job)
{
	unsigned int i;

	for (i = 0; i < job->part_count; i++)
		maia_part_unstage(&job->parts[i]);
	maia_context_put(job->context);
	kfree(job);
}

static bool maia_part_failed(const struct maia_part *part)
{
	return part->request.completion.status != MAIA_COMPLETION_DONE;
}

static void maia_part_done(struct maia_request *request)
{
	struct maia_part *part = container_of(request, struct maia_part, request);
	struct maia_job *job = part->job;
	struct maia_context *context = job->context;
	bool destroy = false;

	maia_part_unstage(part);
	/* The other lanes would wait for this one for ever, and their semaphores are out of step.
	 */
	if (job->part_count > 1 && maia_part_failed(part) && !READ_ONCE(job->lease->cancelled))
		maia_lease_cancel(job->lease);

	xa_lock(&context->jobs);
	if (!job->outcome || !maia_part_failed(job->outcome))
		job->outcome = part;
	if (!--job->running) {
		maia_lease_put(job->lease);
		destroy = job->disowned;
		if (!destroy) {
			list_add_tail(&job->link, &context->ended_jobs);
			wake_up_all(&context->job_ended);
		}
	}
	xa_unlock(&context->jobs);
	if (destroy)
		maia_job_destroy(job);
}

static int maia_job_register(struct maia_job *job)
{
	struct maia_context *context = job->context;
	int err = -EBUSY;

	job->running = job->part_count;
	xa_lock_irq(&context->jobs);
	if (context->job_count < MAIA_IOCTL_MAX_JOBS)
		err = __xa_alloc_cyclic(&context->jobs, &job->id, job, xa_limit_32b,
					&context->next_job, GFP_KERNEL_ACCOUNT);
	if (err >= 0)
		context->job_count++;
	xa_unlock_irq(&context->jobs);
	return min(err, 0);
}

/* The caller has entered the context. After a success the job is no longer the caller's. */
int maia_job_start(struct maia_job *job, u64 *id)
{
	struct maia_lease *lease = job->context->lease;
	unsigned int count = job->part_count;
	unsigned int i;
	int err;

	lockdep_assert_held(&job->context->lock);
	err = maia_job_register(job);
	if (err)
		return err;
	*id = job->id;
	kref_get(&lease->ref);
	job->lease = lease;

	if (count > 1)
		mutex_lock(&maia_collective_order);
	for (i = 0; i < count; i++) {
		struct maia_part *part = &job->parts[i];

		part->job = job;
		part->request.done = maia_part_done;
		/* An update is the driver's own work, and cannot be cancelled. */
		if (part->lane != MAIA_LANE_UPDATE) {
			part->request.lease = lease;
			part->request.command.context = lease->number;
		}
		maia_send(part->mdev, part->generation, part->lane, &part->request);
	}
	if (count > 1)
		mutex_unlock(&maia_collective_order);
	return 0;
}

void maia_jobs_disown(struct maia_context *context)
{
	struct maia_job *job;
	unsigned long id;

	xa_lock_irq(&context->jobs);
	xa_for_each(&context->jobs, id, job) {
		__xa_erase(&context->jobs, id);
		if (job->running)
			job->disowned = true;
		else
			maia_job_destroy(job);
	}
	xa_unlock_irq(&context->jobs);
}

/* Collects the job if it has ended. Otherwise `*clock` is the device whose time counts for it. */
static int maia_job_collect(struct maia_context *context, struct maia_ioctl_wait *args,
			    struct maia_device **clock)
{
	struct maia_job *job;
	int err = 0;

	xa_lock_irq(&context->jobs);
	job = args->job ? xa_load(&context->jobs, args->job) :
			  list_first_entry_or_null(&context->ended_jobs, struct maia_job, link);
	if (!job) {
		err = args->job ? -ENOENT : -EAGAIN;
	} else if (job->running) {
		*clock = job->parts[0].mdev;
		err = -ETIME;
	} else {
		__xa_erase(&context->jobs, job->id);
		list_del(&job->link);
		context->job_count--;
	}
	xa_unlock_irq(&context->jobs);
	if (err)
		return err;

	args->job = job->id;
	args->opcode = job->outcome->request.command.opcode;
	args->queue = job->outcome->request.lease ? job->outcome->request.command.submit.queue : 0;
	args->completion = job->outcome->request.completion;
	args->completion.id = 0;
	maia_job_destroy(job);
	return 0;
}

/* Only a wait that has a limit, and has to sleep, reads a register. */
int maia_ioctl_wait(struct maia_context *context, struct maia_ioctl_wait *args)
{
	bool limited = args->timeout_ns != MAIA_IOCTL_NO_TIMEOUT;
	struct maia_device *clock;
	u64 before = 0, now;
	int err;

	/* Jobs on different XPUs have no one clock to count it on. poll() waits for any. */
	if (!args->job && args->timeout_ns)
		return -EINVAL;
	err = maia_job_collect(context, args, &clock);
	if (err == -ETIME && limited && args->timeout_ns)
		before = maia_uptime(clock);
	while (err == -ETIME && args->timeout_ns) {
		/* The host's clock only says when to look at the device's. */
		long nap =
			limited ? nsecs_to_jiffies(min_t(u64, args->timeout_ns, NSEC_PER_SEC)) + 1 :
				  MAX_SCHEDULE_TIMEOUT;
		long woken = wait_event_interruptible_timeout(
			context->job_ended,
			(err = maia_job_collect(context, args, &clock)) != -ETIME, nap);

		if (err == -ETIME && limited) {
			now = maia_uptime(clock);
			args->timeout_ns -= min(args->timeout_ns, now - before);
			before = now;
		}
		if (woken < 0)
			return woken;
	}
	return err;
}
