// SPDX-License-Identifier: GPL-2.0
/*
 * Host memory that jobs and the application use at the same time. It comes from the DMA API, in
 * chunks, so it never goes through a bounce buffer. A context sees the chunks as one range.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "context.h"

#define MAIA_LARGEST_CHUNK SZ_2M

struct maia_chunk {
	struct list_head link;
	struct page *page;
	dma_addr_t dma;
	u64 offset;
	size_t size;
};

/* The chunks as one device addresses them: the list for its GRANT_PAGES. */
struct maia_view {
	struct list_head link;
	struct maia_device *mdev;
	struct maia_extent *extents;
	dma_addr_t dma;
	unsigned int mapped; /* how many extents have a mapping of their own */
};

struct maia_host_memory {
	struct maia_device *mdev;
	u64 size;
	unsigned int count;
	struct list_head chunks;
	struct list_head views; /* under the context's lock */
};

/* All contexts together may take half of the host's memory, which cannot be swapped out. */
static atomic64_t maia_host_bytes;

static int maia_add_chunk(struct maia_host_memory *memory, u64 offset)
{
	struct maia_chunk *chunk = kzalloc(sizeof(*chunk), GFP_KERNEL_ACCOUNT);

	if (!chunk)
		return -ENOMEM;
	chunk->offset = offset;
	chunk->size = rounddown_pow_of_two(min_t(u64, memory->size - offset, MAIA_LARGEST_CHUNK));
	for (; chunk->size >= PAGE_SIZE; chunk->size /= 2) {
		gfp_t effort = chunk->size > PAGE_SIZE ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL;

		chunk->page = dma_alloc_pages(&memory->mdev->pdev->dev, chunk->size, &chunk->dma,
					      DMA_BIDIRECTIONAL,
					      GFP_KERNEL_ACCOUNT | __GFP_NOWARN | effort);
		if (chunk->page) {
			list_add_tail(&chunk->link, &memory->chunks);
			memory->count++;
			return chunk->size;
		}
	}
	kfree(chunk);
	return -ENOMEM;
}

/* `size` is whole pages. They come zeroed. */
struct maia_host_memory *maia_host_memory_create(struct maia_device *mdev, u64 size)
{
	struct maia_host_memory *memory = kzalloc(sizeof(*memory), GFP_KERNEL_ACCOUNT);
	int added = -ENOSPC;
	u64 offset;

	if (!memory)
		return ERR_PTR(-ENOMEM);
	memory->mdev = mdev;
	memory->size = size;
	INIT_LIST_HEAD(&memory->chunks);
	INIT_LIST_HEAD(&memory->views);
	if (atomic64_add_return(size, &maia_host_bytes) > totalram_pages() / 2 * PAGE_SIZE)
		goto destroy;
	for (offset = 0; offset < size; offset += added) {
		added = fatal_signal_pending(current) ? -EINTR : maia_add_chunk(memory, offset);
		if (added < 0)
			goto destroy;
		cond_resched();
	}
	return memory;

destroy:
	maia_host_memory_destroy(memory);
	return ERR_PTR(added);
}

static void maia_view_destroy(struct maia_host_memory *memory, struct maia_view *view)
{
	struct device *dev = &view->mdev->pdev->dev;
	unsigned int i;

	for (i = 0; i < view->mapped; i++)
		dma_unmap_page(dev, view->extents[i].address - MAIA_HOST_BASE,
			       view->extents[i].bytes, DMA_BIDIRECTIONAL);
	if (view->extents)
		dma_free_coherent(dev, memory->count * sizeof(*view->extents), view->extents,
				  view->dma);
	maia_device_put(view->mdev);
	kfree(view);
}

void maia_host_memory_destroy(struct maia_host_memory *memory)
{
	struct maia_chunk *chunk, *next_chunk;
	struct maia_view *view, *next_view;

	list_for_each_entry_safe(view, next_view, &memory->views, link)
		maia_view_destroy(memory, view);
	list_for_each_entry_safe(chunk, next_chunk, &memory->chunks, link) {
		dma_free_pages(&memory->mdev->pdev->dev, chunk->size, chunk->page, chunk->dma,
			       DMA_BIDIRECTIONAL);
		kfree(chunk);
	}
	atomic64_sub(memory->size, &maia_host_bytes);
	kfree(memory);
}

static int maia_view_fill(struct maia_host_memory *memory, struct maia_view *view)
{
	struct device *owner = &memory->mdev->pdev->dev;
	struct device *dev = &view->mdev->pdev->dev;
	/* Without an IOMMU the XPUs have the same bus addresses, and a mapping could only bounce.
	 */
	bool same = dev == owner || (!device_iommu_mapped(dev) && !device_iommu_mapped(owner));
	struct maia_extent *extent;
	struct maia_chunk *chunk;

	view->extents = dma_alloc_coherent(dev, memory->count * sizeof(*view->extents), &view->dma,
					   GFP_KERNEL | __GFP_NOWARN);
	if (!view->extents)
		return -ENOMEM;
	extent = view->extents;
	list_for_each_entry(chunk, &memory->chunks, link) {
		dma_addr_t dma = chunk->dma;

		if (!same) {
			dma = dma_map_page(dev, chunk->page, 0, chunk->size, DMA_BIDIRECTIONAL);
			if (dma_mapping_error(dev, dma))
				return -ENOMEM;
			view->mapped++;
		}
		*extent++ = (struct maia_extent){ MAIA_HOST_BASE + dma, chunk->size };
		if (dma_need_sync(dev, dma))
			return -EOPNOTSUPP;
	}
	return 0;
}

static struct maia_view *maia_view_for(struct maia_host_memory *memory, struct maia_device *mdev)
{
	struct maia_view *view;
	int err;

	list_for_each_entry(view, &memory->views, link)
		if (view->mdev == mdev)
			return view;
	view = kzalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);
	if (!view)
		return ERR_PTR(-ENOMEM);
	view->mdev = maia_device_get(mdev);
	err = maia_view_fill(memory, view);
	if (err) {
		maia_view_destroy(memory, view);
		return ERR_PTR(err);
	}
	list_add(&view->link, &memory->views);
	return view;
}

/* Gives a GRANT_PAGES for `mdev` its list. */
int maia_host_memory_describe(struct maia_host_memory *memory, struct maia_device *mdev,
			      struct maia_command *grant)
{
	struct maia_view *view = maia_view_for(memory, mdev);

	if (IS_ERR(view))
		return PTR_ERR(view);
	grant->grant_pages.extents = MAIA_HOST_BASE + view->dma;
	grant->grant_pages.count = memory->count;
	return 0;
}

/* How many of the `size` bytes from `offset` lie in the chunk, and from where in the memory. */
static size_t maia_chunk_overlap(const struct maia_chunk *chunk, u64 offset, u64 size, u64 *start)
{
	u64 end = min(offset + size, chunk->offset + chunk->size);

	*start = max(offset, chunk->offset);
	return end > *start ? end - *start : 0;
}

int maia_host_memory_copy(struct maia_host_memory *memory, u64 offset, void __user *pointer,
			  u64 size, enum dma_data_direction direction)
{
	struct maia_chunk *chunk;
	u64 start;

	list_for_each_entry(chunk, &memory->chunks, link) {
		size_t bytes = maia_chunk_overlap(chunk, offset, size, &start);
		void *ours = page_address(chunk->page) + (start - chunk->offset);
		void __user *theirs = pointer + (start - offset);

		if (!bytes)
			continue;
		if (direction == DMA_TO_DEVICE ? copy_from_user(ours, theirs, bytes) :
						 copy_to_user(theirs, ours, bytes))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

int maia_host_memory_map(struct maia_host_memory *memory, u64 offset, struct vm_area_struct *vma)
{
	struct maia_chunk *chunk;
	u64 start;
	int err;

	list_for_each_entry(chunk, &memory->chunks, link) {
		size_t bytes =
			maia_chunk_overlap(chunk, offset, vma->vm_end - vma->vm_start, &start);

		if (!bytes)
			continue;
		err = remap_pfn_range(vma, vma->vm_start + (start - offset),
				      page_to_pfn(chunk->page) + PHYS_PFN(start - chunk->offset),
				      bytes, vma->vm_page_prot);
		if (err) {
			zap_vma_ptes(vma, vma->vm_start, start - offset);
			return err;
		}
	}
	return 0;
}
