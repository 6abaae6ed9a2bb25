/* SPDX-License-Identifier: GPL-2.0 */
/* Commands on their way to firmware and back. */
#ifndef MAIA_RING_H
#define MAIA_RING_H

#include <linux/completion.h>
#include <linux/list.h>

#include <maia/command.h>

struct maia_device;
struct maia_lease;

/* The device's lanes start with these. MAIA_LANES_PER_UNIT for each unit follow. */
enum maia_fixed_lane {
	MAIA_LANE_CONTROL, /* what changes a context */
	MAIA_LANE_TRANSFER,
	MAIA_LANE_QUERY,
	MAIA_LANE_UPDATE,
	MAIA_FIXED_LANES
};

/* A unit's engines, and then its kernels. */
#define MAIA_KERNEL_LANE (MAIA_ENGINE_TVP + 1)
#define MAIA_LANES_PER_UNIT (MAIA_KERNEL_LANE + 1)

struct maia_request {
	struct list_head link;
	struct maia_command command;
	struct maia_completion completion;
	struct maia_lease *lease; /* that a job runs under, or NULL */
	u64 serial; /* the order of arrival */
	/* Called once, under the device's lock. The device no longer touches the operands. */
	void (*done)(struct maia_request *request);
};

/* The commands for one of firmware's queues, which takes MAIA_QUEUE_DEPTH at a time. */
struct maia_lane {
	struct list_head sent;
	struct list_head held;
	unsigned int depth;
	bool moved; /* since the monitor last looked */
	bool head_was_cancelled; /* when it did */
	u64 stalled_since_ns;
};

struct maia_rings {
	struct maia_command *commands;
	struct maia_completion *completions;
	dma_addr_t commands_dma;
	dma_addr_t completions_dma;
	u32 entries;

	u32 generation; /* never 0; changes when the outstanding commands are abandoned */
	u32 command_tail;
	u32 command_tail_written;
	u32 completion_head;
	u32 completion_head_written;
	bool overdue; /* the monitor found completions, and no interrupt has come since */
	u64 serial;

	struct maia_lane *lanes;
	unsigned int lane_count;

	u64 outstanding;
	u64 completed;
	u64 lost_interrupts;
	u64 corrupt_completions;
};

int maia_rings_create(struct maia_device *mdev);
void maia_rings_open(struct maia_device *mdev);
void maia_rings_abandon(struct maia_device *mdev);
void maia_rings_collect(struct maia_device *mdev);
void maia_rings_poll(struct maia_device *mdev);
void maia_rings_cancel(struct maia_device *mdev, const struct maia_lease *lease);
int maia_lane_of_queue(const struct maia_device *mdev, maia_handle_t queue);
void maia_send(struct maia_device *mdev, u32 generation, unsigned int lane,
	       struct maia_request *request);

/* Commands to any devices, which one thread sends and then waits for. */
struct maia_batch {
	atomic_t pending;
	atomic_t failed;
	struct completion done;
	struct maia_completion failure; /* the first */
};

void maia_batch_init(struct maia_batch *batch);
void maia_batch_add(struct maia_batch *batch, struct maia_device *mdev, u32 generation,
		    enum maia_fixed_lane lane, const struct maia_command *command);
int maia_batch_wait(struct maia_batch *batch);

#endif
