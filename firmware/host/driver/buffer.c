// SPDX-License-Identifier: GPL-2.0
/*
 * A context's buffers. Memory is scrubbed when it is handed out rather than when it comes back, so
 * what a reset, an unloading or the driver's own lists have left there is never seen either.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "context.h"

static void maia_buffer_release(struct kref *ref)
{
	struct maia_buffer *buffer = container_of(ref, struct maia_buffer, ref);

	if (buffer->host)
		maia_host_memory_destroy(buffer->host);
	maia_heap_give_back(&buffer->range);
	maia_device_put(buffer->mdev);
	kfree(buffer);
}

void maia_buffer_put(struct maia_buffer *buffer)
{
	kref_put(&buffer->ref, maia_buffer_release);
}

/* A reference to the buffer that holds all these bytes, or NULL. */
struct maia_buffer *maia_buffer_find(struct maia_context *context, u64 address, u64 size)
{
	struct maia_buffer *buffer;

	mtree_lock(&context->buffers);
	buffer = mtree_load(&context->buffers, address);
	if (buffer && size <= buffer->size - (address - buffer->address))
		kref_get(&buffer->ref);
	else
		buffer = NULL;
	mtree_unlock(&context->buffers);
	return buffer;
}

static int maia_buffer_grant(struct maia_context *context, struct maia_member *member,
			     struct maia_buffer *buffer, struct maia_batch *batch)
{
	struct maia_command command = {
		.opcode = MAIA_COMMAND_GRANT,
		.grant = { buffer->address, buffer->size, buffer->address },
	};
	int err;

	if (buffer->host) {
		command.opcode = MAIA_COMMAND_GRANT_PAGES;
		err = maia_host_memory_describe(buffer->host, member->mdev, &command);
		if (err)
			return err;
	}
	maia_context_tell(context, member, batch, command);
	return 0;
}

int maia_buffers_grant_all(struct maia_context *context, struct maia_member *member,
			   struct maia_batch *batch)
{
	struct maia_buffer *buffer;
	unsigned long address = 0;
	int err;

	mt_for_each(&context->buffers, buffer, address, ULONG_MAX) {
		err = maia_buffer_grant(context, member, buffer, batch);
		if (err)
			return err;
	}
	return 0;
}

/* No XPU may still have it granted. */
static void maia_buffer_forget(struct maia_context *context, struct maia_buffer *buffer)
{
	mtree_erase(&context->buffers, buffer->address);
	maia_buffer_put(buffer);
}

static void maia_buffer_free(struct maia_context *context, struct maia_buffer *buffer)
{
	const struct maia_command command = {
		.opcode = MAIA_COMMAND_REVOKE,
		.revoke = { buffer->address, buffer->range.size },
	};

	maia_context_tell_all(context, command);
	maia_buffer_forget(context, buffer);
}

/* Once the lease has ended. */
void maia_buffers_free_all(struct maia_context *context)
{
	struct maia_buffer *buffer;
	unsigned long address = 0;

	mt_for_each(&context->buffers, buffer, address, ULONG_MAX)
		maia_buffer_forget(context, buffer);
	mtree_destroy(&context->buffers);
}

static int maia_buffer_place_in_host(struct maia_context *context, struct maia_buffer *buffer)
{
	struct maia_host_memory *host;
	int err;

	err = maia_heap_take(&context->host_space, &buffer->range, buffer->size, MAIA_HEAP_BOTTOM);
	if (err)
		return err;
	host = maia_host_memory_create(buffer->mdev, buffer->range.size);
	if (IS_ERR(host))
		return PTR_ERR(host);
	buffer->host = host;
	return 0;
}

static int maia_buffer_place_in_xpu(struct maia_buffer *buffer, u64 memory)
{
	struct maia_heap *heap = maia_heap_at(buffer->mdev, memory);
	u32 generation;
	int err;

	if (!heap)
		return -EINVAL;
	err = maia_heap_take(heap, &buffer->range, buffer->size, MAIA_HEAP_BOTTOM);
	if (err)
		return err;
	do {
		err = maia_device_await(buffer->mdev, &generation) ?:
			      maia_scrub(buffer->mdev, generation, buffer->range.address,
					 buffer->range.size);
	} while (err == -ECONNRESET);
	return err;
}

/* Takes over the caller's reference, whether or not it succeeds. */
static int maia_buffer_add(struct maia_context *context, struct maia_buffer *buffer)
{
	struct maia_member *member;
	struct maia_batch batch;
	unsigned long xpu;
	int err, answer;

	err = mtree_insert_range(&context->buffers, buffer->address,
				 buffer->address + buffer->size - 1, buffer, GFP_KERNEL);
	if (err) {
		maia_buffer_put(buffer);
		return err;
	}
	maia_batch_init(&batch);
	xa_for_each(&context->members, xpu, member)
		err = err ?: maia_buffer_grant(context, member, buffer, &batch);
	answer = maia_batch_wait(&batch);
	if (!err && answer != -ECONNRESET)
		err = answer;
	if (err)
		maia_buffer_free(context, buffer);
	return err;
}

int maia_ioctl_allocate(struct maia_context *context, struct maia_ioctl_allocate *args)
{
	struct maia_member *member = maia_member_at(context, args->memory);
	struct maia_buffer *buffer;
	int err;

	if (args->flags || !args->size || (!member && args->memory != MAIA_HOST_BASE))
		return -EINVAL;
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	kref_init(&buffer->ref);
	buffer->mdev = maia_device_get(member ? member->mdev : context->mdev);
	buffer->size = args->size;

	err = member ? maia_buffer_place_in_xpu(buffer, args->memory) :
		       maia_buffer_place_in_host(context, buffer);
	if (!err)
		err = maia_context_enter(context);
	if (err) {
		maia_buffer_put(buffer);
		return err;
	}
	buffer->address = buffer->range.address;
	args->address = buffer->address;
	err = maia_buffer_add(context, buffer);
	mutex_unlock(&context->lock);
	return err;
}

int maia_ioctl_free(struct maia_context *context, struct maia_ioctl_free *args)
{
	struct maia_buffer *buffer;
	int err = -EINVAL;

	if (mutex_lock_interruptible(&context->lock))
		return -ERESTARTSYS;
	buffer = mtree_load(&context->buffers, args->address);
	if (buffer && buffer->address == args->address) {
		maia_buffer_free(context, buffer);
		err = 0;
	}
	mutex_unlock(&context->lock);
	return err;
}

int maia_ioctl_copy(struct maia_context *context, struct maia_ioctl_copy *args,
		    enum dma_data_direction direction)
{
	struct maia_buffer *buffer = maia_buffer_find(context, args->address, args->size);
	void __user *pointer = u64_to_user_ptr(args->pointer);
	u32 generation;
	int err;

	args->completion = (struct maia_completion){};
	if (!buffer)
		return -EINVAL;
	if (buffer->host)
		err = maia_host_memory_copy(buffer->host, args->address - buffer->address, pointer,
					    args->size, direction);
	else
		err = maia_device_await(buffer->mdev, &generation) ?:
			      maia_transfer_user(buffer->mdev, generation, args->address, pointer,
						 args->size, direction, &args->completion);
	maia_buffer_put(buffer);
	return err;
}

static void maia_mapping_open(struct vm_area_struct *vma)
{
	struct maia_buffer *buffer = vma->vm_private_data;

	kref_get(&buffer->ref);
}

static void maia_mapping_close(struct vm_area_struct *vma)
{
	maia_buffer_put(vma->vm_private_data);
}

static const struct vm_operations_struct maia_mapping_operations = {
	.open = maia_mapping_open,
	.close = maia_mapping_close,
};

/* A mapping keeps its pages, as plain memory, after the buffer is freed or the device unbound. */
int maia_buffer_mmap(struct maia_context *context, struct vm_area_struct *vma)
{
	u64 address = MAIA_HOST_BASE + ((u64)vma->vm_pgoff << PAGE_SHIFT);
	u64 length = vma->vm_end - vma->vm_start;
	struct maia_buffer *buffer;
	int err;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff >= MAIA_HOST_SIZE >> PAGE_SHIFT)
		return -EINVAL;
	/* The last page need only begin within the buffer. */
	buffer = maia_buffer_find(context, address, length - PAGE_SIZE + 1);
	if (!buffer)
		return -EINVAL;
	err = maia_host_memory_map(buffer->host, address - buffer->address, vma);
	if (err) {
		maia_buffer_put(buffer);
		return err;
	}
	vma->vm_private_data = buffer;
	vma->vm_ops = &maia_mapping_operations;
	return 0;
}
