#include "device_errors.h"

#include <errno.h>
#include <maia/regs/host_interface.h>
#include <string.h>

#include "backend.h"
#include "kernel_failure.h"

static struct maia_name unit_name(maia_unit_t unit, const char* part) {
    const uint64_t base = maia_unit_base(unit);
    const unsigned xpu = maia_unit_xpu(unit);
    const uint64_t offset = base % MAIA_XPU_SIZE;
    struct maia_name name;
    char* const text = name.text;
    if (offset >= MAIA_HBM_OFFSET) {
        snprintf(text, sizeof name, "xpu%u.hbm%u", xpu,
                 (unsigned)((offset - MAIA_HBM_OFFSET) / MAIA_HBM_REGION_SIZE));
    } else if (maia_unit_level(unit) == MAIA_LEVEL_TILE) {
        snprintf(text, sizeof name, "xpu%u.cluster%u.tile%u.%s", xpu, maia_unit_cluster(unit),
                 maia_unit_tile(unit), part);
    } else if (maia_unit_level(unit) == MAIA_LEVEL_CLUSTER) {
        snprintf(text, sizeof name, "xpu%u.cluster%u.%s", xpu, maia_unit_cluster(unit), part);
    } else if (unit != maia_device_unit(xpu)) {
        snprintf(text, sizeof name, "xpu%u.io%u.%s", xpu, unit - maia_io_unit(xpu, 0), part);
    } else {
        snprintf(text, sizeof name, "xpu%u.%s", xpu, part);
    }
    return name;
}

struct maia_name maia_memory_name(uint64_t memory) {
    return maia_is_xpu_address(memory) ? unit_name(maia_unit_at(memory), "sram")
                                       : (struct maia_name){"the host's memory"};
}

struct maia_name maia_queue_name(maia_handle_t queue) {
    static const char* const engines[] = {"dma", "ttu", "tvp"};
    const maia_unit_t unit = maia_handle_unit(queue);
    const unsigned number = maia_handle_number(queue);
    if (maia_is_xpu_address(maia_unit_base(unit)) &&
        (number <= MAIA_ENGINE_TVP || number == MAIA_KERNEL_QUEUE)) {
        return unit_name(unit, number == MAIA_KERNEL_QUEUE ? "tcp" : engines[number]);
    }
    struct maia_name name;
    snprintf(name.text, sizeof name, "%#x", queue);
    return name;
}

enum maia_status maia_driver_error(int error, const char* action) {
    enum maia_status status = MAIA_ERROR_FAILED;
    const char* cause = strerror(error);
    switch (error) {
        case ENODEV:
            status = MAIA_ERROR_DEVICE_LOST;
            cause = "the driver has been unbound from one of the node's XPUs";
            break;
        case ENOLINK: cause = "the XPU is down, and the kernel's log says why"; break;
        case ECONNRESET: cause = maia_completion_status_text(MAIA_COMPLETION_XPU_RESET); break;
        case EIO: cause = "the XPU failed a command"; break;
        case EUSERS:
            status = MAIA_ERROR_NO_MEMORY;
            cause = "other applications hold all the contexts";
            break;
        case EBUSY:
            status = MAIA_ERROR_NO_MEMORY;
            cause = "too many jobs have not been waited for";
            break;
        case ENOMEM: status = MAIA_ERROR_NO_MEMORY; break;
        case ENOSPC:
            status = MAIA_ERROR_NO_MEMORY;
            cause = "the XPU has no room for it";
            break;
        case EFAULT:
        case EINVAL:
        case EPERM: status = MAIA_ERROR_INVALID; break;
        case ENOTTY:
        case EOPNOTSUPP: status = MAIA_ERROR_UNSUPPORTED; break;
        default: break;
    }
    return maia_error(status, "cannot %s: %s", action, cause);
}

static const char* status_text(unsigned status) {
    return status == MAIA_IOCTL_CORRUPT_COMPLETION ? "its completion was corrupt"
                                                   : maia_completion_status_text(status);
}

static enum maia_status update_error(const struct maia_completion* completion) {
    const char* cause = status_text(completion->status);
    if (completion->status == MAIA_COMPLETION_NOT_UPDATED) {
        cause = maia_boot_error_text(completion->image_error);
    } else if (completion->status == MAIA_COMPLETION_QUEUE_FULL) {
        cause = "another update is under way";
    }
    return maia_error(MAIA_ERROR_FAILED, "the firmware was not updated: %s", cause);
}

enum maia_status maia_job_error(const struct maia_ioctl_wait* job) {
    const struct maia_completion* completion = &job->completion;
    const struct maia_name queue = maia_queue_name(job->queue);
    char text[MAIA_ERROR_TEXT_SIZE];
    if (job->opcode == MAIA_COMMAND_UPDATE) {
        return update_error(completion);
    }
    if (completion->status == MAIA_COMPLETION_HALTED &&
        completion->queue_error == MAIA_QUEUE_ERROR_CLOSED) {
        return maia_error(MAIA_ERROR_FAILED,
                          "the driver cancelled the work for %s: one of this application's jobs "
                          "held up another's for too long, or a collective failed",
                          queue.text);
    }
    if (job->opcode == MAIA_COMMAND_LAUNCH &&
        maia_describe_kernel_failure(text, sizeof text, maia_handle_unit(job->queue), completion)) {
        return maia_error(MAIA_ERROR_FAILED, "%s", text);
    }
    if (completion->status != MAIA_COMPLETION_HALTED) {
        return maia_error(MAIA_ERROR_FAILED, "the work for %s was lost: %s", queue.text,
                          status_text(completion->status));
    }
    return maia_error(MAIA_ERROR_FAILED,
                      "%s halted at the descriptor tagged %u: %s (address 0x%" PRIx64 ")",
                      queue.text, completion->tag, maia_queue_error_text(completion->queue_error),
                      completion->address);
}

enum maia_status maia_copy_error(uint64_t address, const struct maia_completion* completion) {
    const struct maia_name memory = maia_memory_name(address);
    if (completion->status != MAIA_COMPLETION_HALTED) {
        return maia_error(MAIA_ERROR_FAILED, "the copy in %s failed: %s", memory.text,
                          status_text(completion->status));
    }
    return maia_error(MAIA_ERROR_FAILED, "the copy in %s failed: %s (address 0x%" PRIx64 ")",
                      memory.text, maia_queue_error_text(completion->queue_error),
                      completion->address);
}
