/* SPDX-License-Identifier: GPL-2.0 */
/* What an application starts and later waits for: one command, or a collective's several. */
#ifndef MAIA_JOB_H
#define MAIA_JOB_H

#include "context.h"

/* One command, and the memory that holds its list, record, arguments or image until it ends. */
struct maia_part {
	struct maia_request request;
	struct maia_job *job;
	struct maia_device *mdev;
	u32 generation;
	unsigned int lane;

	struct maia_range in_hbm;
	void *in_host;
	dma_addr_t dma;
	size_t host_size;
};

struct maia_job {
	struct maia_context *context;
	struct maia_lease *lease;

	/* The lock of the context's jobs guards these. */
	struct list_head link; /* in `ended_jobs` */
	u32 id;
	unsigned int running; /* parts */
	bool disowned; /* nobody will wait for it */
	struct maia_part *outcome; /* the first part that failed, or else the last that ended */

	unsigned int part_count;
	struct maia_part parts[];
};

struct maia_job *maia_job_create(struct maia_context *context, unsigned int part_count);
void maia_job_destroy(struct maia_job *job);
int maia_job_start(struct maia_job *job, u64 *id);
void maia_jobs_disown(struct maia_context *context);
int maia_ioctl_wait(struct maia_context *context, struct maia_ioctl_wait *args);

#endif
