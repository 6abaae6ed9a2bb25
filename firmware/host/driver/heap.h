/* SPDX-License-Identifier: GPL-2.0 */
/* Hands out the addresses of one memory. No function sleeps. */
#ifndef MAIA_HEAP_H
#define MAIA_HEAP_H

#include <linux/list.h>
#include <linux/spinlock.h>

struct maia_heap {
	spinlock_t lock; /* guards `used` and `ranges` */
	u64 base;
	u64 size;
	u64 unit;
	u64 used;
	struct list_head ranges; /* by address */
};

/* Zeroed, it holds nothing, and may be given back all the same. */
struct maia_range {
	struct list_head link;
	struct maia_heap *heap;
	u64 address;
	u64 size; /* a multiple of the heap's unit */
};

/* What lives briefly comes from the top, so that it neither splits nor searches what lasts. */
enum maia_heap_end {
	MAIA_HEAP_BOTTOM,
	MAIA_HEAP_TOP
};

void maia_heap_init(struct maia_heap *heap, u64 base, u64 size, u64 unit);
int maia_heap_take(struct maia_heap *heap, struct maia_range *range, u64 size,
		   enum maia_heap_end end);
void maia_heap_give_back(struct maia_range *range);

#endif
