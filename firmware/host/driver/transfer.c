// SPDX-License-Identifier: GPL-2.0
/*
 * The driver's own transfers: copies, scrubbing and telemetry. They run in context 0, on an engine
 * that never waits for a job, so the caller must have checked the device's end.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "device.h"

/* How much is pinned at once. Others get their turn, and a killed caller ends, between pieces. */
#define MAIA_PIECE_SIZE SZ_4M

static void maia_add_copy(struct maia_batch *batch, struct maia_device *mdev, u32 generation,
			  u64 address, dma_addr_t dma, u64 bytes, enum dma_data_direction direction)
{
	u64 host = MAIA_HOST_BASE + dma;
	const struct maia_command command = {
		.opcode = MAIA_COMMAND_COPY,
		.copy.source = direction == DMA_TO_DEVICE ? host : address,
		.copy.destination = direction == DMA_TO_DEVICE ? address : host,
		.copy.bytes = bytes,
	};

	maia_batch_add(batch, mdev, generation, MAIA_LANE_TRANSFER, &command);
}

static int maia_transfer_table(struct maia_device *mdev, u32 generation, u64 address,
			       struct sg_table *table, enum dma_data_direction direction,
			       struct maia_completion *failure)
{
	struct device *dev = &mdev->pdev->dev;
	struct scatterlist *segment;
	struct maia_batch batch;
	int err, i;

	if (dma_map_sgtable(dev, table, direction, DMA_ATTR_NO_WARN))
		return -ENOMEM;
	maia_batch_init(&batch);
	for_each_sgtable_dma_sg(table, segment, i) {
		maia_add_copy(&batch, mdev, generation, address, sg_dma_address(segment),
			      sg_dma_len(segment), direction);
		address += sg_dma_len(segment);
	}
	err = maia_batch_wait(&batch);
	dma_unmap_sgtable(dev, table, direction, 0);
	*failure = batch.failure;
	return err;
}

static int maia_transfer_piece(struct maia_device *mdev, u32 generation, u64 address,
			       unsigned long start, size_t size, enum dma_data_direction direction,
			       struct maia_completion *failure)
{
	/* Bounce buffers limit a segment, and lose room to one that starts within a page. */
	size_t longest = min_t(size_t, dma_max_mapping_size(&mdev->pdev->dev) / 2, MAIA_PIECE_SIZE);
	int count = DIV_ROUND_UP(offset_in_page(start) + size, PAGE_SIZE);
	bool writes = direction == DMA_FROM_DEVICE;
	struct sg_table table;
	struct page **pages;
	int pinned, err;

	pages = kmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	pinned = pin_user_pages_fast(start & PAGE_MASK, count, writes ? FOLL_WRITE : 0, pages);
	if (pinned != count) {
		err = pinned == -ENOMEM || pinned == -EINTR ? pinned : -EFAULT;
		goto unpin;
	}
	err = sg_alloc_table_from_pages_segment(&table, pages, count, offset_in_page(start), size,
						longest, GFP_KERNEL);
	if (err)
		goto unpin;
	err = maia_transfer_table(mdev, generation, address, &table, direction, failure);
	sg_free_table(&table);
unpin:
	if (pinned > 0)
		unpin_user_pages_dirty_lock(pages, pinned, writes);
	kfree(pages);
	return err;
}

/* Straight from or to the caller's pages. `*failure` says why the device failed, if it did. */
int maia_transfer_user(struct maia_device *mdev, u32 generation, u64 address, void __user *pointer,
		       u64 size, enum dma_data_direction direction, struct maia_completion *failure)
{
	unsigned long start = (unsigned long)pointer;
	int err = 0;
	u64 done;

	if (!access_ok(pointer, size))
		return -EFAULT;
	for (done = 0; done < size && !err; done += MAIA_PIECE_SIZE) {
		if (fatal_signal_pending(current))
			return -EINTR;
		err = maia_transfer_piece(mdev, generation, address + done, start + done,
					  min_t(u64, size - done, MAIA_PIECE_SIZE), direction,
					  failure);
	}
	return err;
}

int maia_transfer_kernel(struct maia_device *mdev, u32 generation, u64 address, const void *data,
			 size_t size)
{
	struct device *dev = &mdev->pdev->dev;
	struct maia_batch batch;
	dma_addr_t dma;
	void *copy;
	int err;

	copy = dma_alloc_coherent(dev, size, &dma, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	memcpy(copy, data, size);
	maia_batch_init(&batch);
	maia_add_copy(&batch, mdev, generation, address, dma, size, DMA_TO_DEVICE);
	err = maia_batch_wait(&batch);
	dma_free_coherent(dev, size, copy, dma);
	return err;
}

int maia_scrub(struct maia_device *mdev, u32 generation, u64 address, u64 size)
{
	struct maia_command command = { .opcode = MAIA_COMMAND_FILL };
	struct maia_batch batch;
	int err = 0;
	u64 done;

	for (done = 0; done < size && !err; done += command.fill.bytes) {
		if (fatal_signal_pending(current))
			return -EINTR;
		command.fill.destination = address + done;
		command.fill.bytes = min_t(u64, size - done, MAIA_MAX_TRANSFER_BYTES);
		maia_batch_init(&batch);
		maia_batch_add(&batch, mdev, generation, MAIA_LANE_TRANSFER, &command);
		err = maia_batch_wait(&batch);
	}
	return err;
}

/* Those who watch a device do not wait for it to boot. */
int maia_query(struct maia_device *mdev, struct maia_telemetry *telemetry)
{
	struct maia_command command = { .opcode = MAIA_COMMAND_QUERY };
	struct device *dev = &mdev->pdev->dev;
	struct maia_telemetry *answer;
	struct maia_batch batch;
	u32 generation;
	dma_addr_t dma;
	int err;

	err = maia_device_check(mdev, &generation);
	if (err)
		return err;
	answer = dma_alloc_coherent(dev, sizeof(*answer), &dma, GFP_KERNEL);
	if (!answer)
		return -ENOMEM;
	command.query.destination = MAIA_HOST_BASE + dma;
	command.query.bytes = sizeof(*answer);
	maia_batch_init(&batch);
	maia_batch_add(&batch, mdev, generation, MAIA_LANE_QUERY, &command);
	err = maia_batch_wait(&batch);
	*telemetry = *answer;
	dma_free_coherent(dev, sizeof(*answer), answer, dma);
	return err;
}
