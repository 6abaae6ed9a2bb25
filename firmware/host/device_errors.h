/* Turns what the Linux driver answers into libmaia's statuses and texts. */
#ifndef MAIA_DEVICE_ERRORS_H
#define MAIA_DEVICE_ERRORS_H

#include <maia/ioctl.h>
#include <maia/maia.h>

/* "xpu0.cluster1.tile2.sram", or a number if it names nothing. */
struct maia_name {
    char text[64];
};

struct maia_name maia_memory_name(uint64_t memory);
struct maia_name maia_queue_name(maia_handle_t queue);

/* For an errno that means the same in every request. `action` follows "cannot". */
enum maia_status maia_driver_error(int error, const char* action);

/* For a job whose completion is not DONE. */
enum maia_status maia_job_error(const struct maia_ioctl_wait* job);

/* The same for a copy at `address`. */
enum maia_status maia_copy_error(uint64_t address, const struct maia_completion* completion);

#endif
