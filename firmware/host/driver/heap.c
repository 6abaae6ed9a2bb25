// SPDX-License-Identifier: GPL-2.0
/* First fit over a sorted list. genalloc's bitmap would take 36 MiB for each HBM region. */
#include <linux/errno.h>
#include <linux/kernel.h>

#include "heap.h"

void maia_heap_init(struct maia_heap *heap, u64 base, u64 size, u64 unit)
{
	spin_lock_init(&heap->lock);
	INIT_LIST_HEAD(&heap->ranges);
	heap->base = base;
	heap->size = round_down(size, unit);
	heap->unit = unit;
}

/* A gap lies between two neighbours in the list, whose head stands for both ends of the heap. */
static u64 maia_gap_start(const struct maia_heap *heap, const struct list_head *below)
{
	const struct maia_range *range = list_entry(below, struct maia_range, link);

	return below == &heap->ranges ? heap->base : range->address + range->size;
}

static u64 maia_gap_end(const struct maia_heap *heap, const struct list_head *above)
{
	const struct maia_range *range = list_entry(above, struct maia_range, link);

	return above == &heap->ranges ? heap->base + heap->size : range->address;
}

int maia_heap_take(struct maia_heap *heap, struct maia_range *range, u64 size,
		   enum maia_heap_end end)
{
	struct list_head *first, *below;
	unsigned long flags;
	int err = -ENOSPC;

	if (size > heap->size)
		return -ENOSPC;
	size = round_up(size, heap->unit);

	spin_lock_irqsave(&heap->lock, flags);
	first = end == MAIA_HEAP_TOP ? heap->ranges.prev : &heap->ranges;
	below = first;
	do {
		u64 start = maia_gap_start(heap, below);
		u64 limit = maia_gap_end(heap, below->next);

		if (limit - start >= size) {
			range->heap = heap;
			range->address = end == MAIA_HEAP_TOP ? limit - size : start;
			range->size = size;
			list_add(&range->link, below);
			heap->used += size;
			err = 0;
			break;
		}
		below = end == MAIA_HEAP_TOP ? below->prev : below->next;
	} while (below != first);
	spin_unlock_irqrestore(&heap->lock, flags);
	return err;
}

void maia_heap_give_back(struct maia_range *range)
{
	struct maia_heap *heap = range->heap;
	unsigned long flags;

	if (!heap)
		return;
	spin_lock_irqsave(&heap->lock, flags);
	list_del(&range->link);
	heap->used -= range->size;
	spin_unlock_irqrestore(&heap->lock, flags);
	range->heap = NULL;
}
