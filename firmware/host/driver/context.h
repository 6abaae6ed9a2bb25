/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an open file owns. The driver's records are the truth, and the XPUs' protection units follow
 * them: one that has been reset, or was attached later, is told everything before its next use.
 */
#ifndef MAIA_CONTEXT_H
#define MAIA_CONTEXT_H

#include <linux/maple_tree.h>
#include <linux/poll.h>
#include <linux/xarray.h>

#include "device.h"

/*
 * One of the hardware's context numbers, the same on every XPU. Cancelled jobs may linger in a
 * queue, and would run if their number were opened again. So it is free only once they have ended,
 * and a context that goes on after a cancellation takes another.
 */
struct maia_lease {
	struct kref ref;
	struct maia_context *context;
	u16 number;
	bool cancelled;
	unsigned long held_up_until; /* in jiffies */
};

/* An XPU that is attached to a context. */
struct maia_member {
	struct maia_device *mdev;
	u32 generation; /* of the device when the lease was opened there, or 0 */
	u64 resets_before;
	struct maia_report_reader reader;
};

struct maia_context {
	struct kref ref; /* the file's, and one for each job */
	struct list_head link;
	struct maia_device *mdev; /* that the file was opened on */
	struct work_struct cancel_work;

	/* Guards these. `members` only grows, and `buffers` has a lock too: both may be read
	 * without. */
	struct mutex lock;
	struct xarray members; /* by XPU */
	struct maple_tree buffers; /* by address */
	struct maia_heap host_space;
	struct maia_lease *lease; /* NULL until it is needed */
	u8 semaphores[MAIA_USER_SEMAPHORES]; /* at the first of each run, its length */
	int collective_semaphores; /* the first, or -1 */
	bool ended; /* the file is closed, or one of its XPUs unbound */

	/* The array's lock guards these. */
	struct xarray jobs;
	struct list_head ended_jobs;
	unsigned int job_count;
	u32 next_job;
	wait_queue_head_t job_ended;
};

struct maia_buffer {
	struct kref ref; /* the context's, and one for each copy and mapping */
	struct maia_device *mdev; /* whose memory it is, or that it was allocated for in the host */
	struct maia_range range;
	u64 address;
	u64 size;
	struct maia_host_memory *host; /* NULL in an XPU */
};

/* context.c */
struct maia_context *maia_context_create(struct maia_device *mdev);
void maia_context_close(struct maia_context *context);
void maia_context_put(struct maia_context *context);
int maia_context_attach(struct maia_context *context, struct maia_device *mdev);
struct maia_member *maia_member_at(struct maia_context *context, u64 address);
int maia_context_enter(struct maia_context *context);
void maia_context_tell(struct maia_context *context, struct maia_member *member,
		       struct maia_batch *batch, struct maia_command command);
int maia_context_tell_all(struct maia_context *context, struct maia_command command);
void maia_contexts_forsake(struct maia_device *mdev);
void maia_lease_cancel(struct maia_lease *lease);
void maia_lease_put(struct maia_lease *lease);

/* semaphore.c; all but the ioctls need the context's lock */
int maia_semaphores_take(struct maia_context *context, u32 count);
void maia_semaphores_grant_all(struct maia_context *context, struct maia_member *member,
			       struct maia_batch *batch);
void maia_semaphores_free_all(struct maia_context *context);
int maia_ioctl_allocate_semaphores(struct maia_context *context,
				   struct maia_ioctl_semaphores *args);
int maia_ioctl_free_semaphores(struct maia_context *context, struct maia_ioctl_semaphores *args);

/* buffer.c */
struct maia_buffer *maia_buffer_find(struct maia_context *context, u64 address, u64 size);
void maia_buffer_put(struct maia_buffer *buffer);
int maia_buffers_grant_all(struct maia_context *context, struct maia_member *member,
			   struct maia_batch *batch);
void maia_buffers_free_all(struct maia_context *context);
int maia_ioctl_allocate(struct maia_context *context, struct maia_ioctl_allocate *args);
int maia_ioctl_free(struct maia_context *context, struct maia_ioctl_free *args);
int maia_ioctl_copy(struct maia_context *context, struct maia_ioctl_copy *args,
		    enum dma_data_direction direction);
int maia_buffer_mmap(struct maia_context *context, struct vm_area_struct *vma);

/* host_memory.c */
struct maia_host_memory *maia_host_memory_create(struct maia_device *mdev, u64 size);
void maia_host_memory_destroy(struct maia_host_memory *memory);
int maia_host_memory_describe(struct maia_host_memory *memory, struct maia_device *mdev,
			      struct maia_command *grant);
int maia_host_memory_copy(struct maia_host_memory *memory, u64 offset, void __user *pointer,
			  u64 size, enum dma_data_direction direction);
int maia_host_memory_map(struct maia_host_memory *memory, u64 offset, struct vm_area_struct *vma);

/* submit.c */
int maia_ioctl_submit(struct maia_context *context, struct maia_ioctl_submit *args);
int maia_ioctl_launch(struct maia_context *context, struct maia_ioctl_submit *args);
int maia_ioctl_collective(struct maia_context *context, struct maia_ioctl_collective *args);
int maia_ioctl_update(struct maia_context *context, struct maia_ioctl_update *args);

#endif
