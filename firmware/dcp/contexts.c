/* Carries out the host's commands that open and close contexts, and grant and revoke. */
#include <maia/hal/cluster_control.h>
#include <maia/hal/protection.h>
#include <maia/hal/sync.h>
#include <maia/hal/transport.h>
#include <maia/runtime/recovery.h>

#include "dcp.h"

#define EXTENTS_PER_HEARTBEAT 1024U

static enum maia_completion_status protect(enum maia_protection_command command, uint64_t first,
                                           uint64_t size, uint64_t target) {
    switch (maia_protection_command(command, first, size, target)) {
        case MAIA_PROTECTION_RESULT_DONE: return MAIA_COMPLETION_DONE;
        case MAIA_PROTECTION_RESULT_FULL: return MAIA_COMPLETION_NO_ROOM;
        default: return MAIA_COMPLETION_BAD_COMMAND;
    }
}

/*
 * An access to another XPU is checked where it starts, so one that has set out must land before the
 * host may give its target to somebody else. The transport gives up on any request in the end.
 */
static enum maia_completion_status withdraw(enum maia_protection_command command, uint64_t first,
                                            uint64_t size) {
    const enum maia_completion_status status = protect(command, first, size, 0);
    maia_transport_mark();
    while (!maia_transport_has_settled()) {
        maia_sleep_us(1);
        show_life();
    }
    return status;
}

static enum maia_completion_status grant_pages(const struct maia_command* command) {
    const uint64_t list = command->grant_pages.extents;
    const uint64_t count = command->grant_pages.count;
    const uint64_t start = command->grant_pages.address;
    if (!maia_is_host_address(start) || !maia_is_host_address(list) ||
        list % sizeof(uint64_t) != 0 || count == 0 ||
        count > (MAIA_HOST_BASE + MAIA_HOST_SIZE - list) / sizeof(struct maia_extent)) {
        return MAIA_COMPLETION_BAD_COMMAND;
    }
    uint64_t granted = 0;
    for (uint64_t number = 0; number < count; ++number) {
        const uint64_t extent = list + number * sizeof(struct maia_extent);
        const uint64_t target = maia_read64(extent + offsetof(struct maia_extent, address));
        const uint64_t bytes = maia_read64(extent + offsetof(struct maia_extent, bytes));
        const enum maia_completion_status status =
            maia_is_host_address(start + granted)
                ? protect(MAIA_PROTECTION_COMMAND_GRANT, start + granted, bytes, target)
                : MAIA_COMPLETION_BAD_COMMAND;
        if (status != MAIA_COMPLETION_DONE) {
            protect(MAIA_PROTECTION_COMMAND_REVOKE, start, granted, 0);
            return status;
        }
        granted += bytes;
        if (number % EXTENTS_PER_HEARTBEAT == 0) {
            show_life();
        }
    }
    return MAIA_COMPLETION_DONE;
}

struct semaphores {
    maia_unit_t unit;
    uint32_t first;
    uint32_t count;
};

static void zero_in_unit(void* argument) {
    const struct semaphores* semaphores = argument;
    for (uint32_t number = 0; number < semaphores->count; ++number) {
        maia_semaphore_set(maia_handle(semaphores->unit, semaphores->first + number), 0);
    }
}

static void zero_everywhere(uint32_t first, uint32_t count) {
    const struct maia_geometry geometry = maia_device_geometry();
    zero_in_unit(&(struct semaphores){maia_self(), first, count});
    for (unsigned cluster = 0; cluster < geometry.clusters; ++cluster) {
        zero_in_unit(&(struct semaphores){maia_cluster_unit(geometry.xpu, cluster), first, count});
        for (unsigned number = 0; number < geometry.tiles_per_cluster; ++number) {
            const maia_unit_t tile = maia_tile_unit(geometry.xpu, cluster, number);
            if (maia_tile_answers(tile)) {
                maia_try_with_tiles(zero_in_unit, &(struct semaphores){tile, first, count});
            }
        }
        show_life();
    }
}

static enum maia_completion_status change_semaphores(const struct maia_command* command) {
    const uint32_t first = command->semaphores.first;
    const uint32_t count = command->semaphores.count;
    if (first >= MAIA_USER_SEMAPHORES || count > MAIA_USER_SEMAPHORES - first ||
        (command->semaphores.reserved[0] | command->semaphores.reserved[1]) != 0) {
        return MAIA_COMPLETION_BAD_COMMAND;
    }
    if (command->opcode == MAIA_COMMAND_REVOKE_SEMAPHORES) {
        return withdraw(MAIA_PROTECTION_COMMAND_REVOKE_SEMAPHORES, first, count);
    }
    zero_everywhere(first, count);
    return protect(MAIA_PROTECTION_COMMAND_GRANT_SEMAPHORES, first, count, 0);
}

enum maia_completion_status change_context(const struct maia_command* command) {
    const bool has_no_operands =
        (command->grant.address | command->grant.bytes | command->grant.target) == 0;
    maia_protection_select(command->context);
    switch (command->opcode) {
        case MAIA_COMMAND_OPEN:
            return has_no_operands ? protect(MAIA_PROTECTION_COMMAND_OPEN, 0, 0, 0)
                                   : MAIA_COMPLETION_BAD_COMMAND;
        case MAIA_COMMAND_CLOSE:
            return has_no_operands ? withdraw(MAIA_PROTECTION_COMMAND_CLOSE, 0, 0)
                                   : MAIA_COMPLETION_BAD_COMMAND;
        case MAIA_COMMAND_GRANT:
            return protect(MAIA_PROTECTION_COMMAND_GRANT, command->grant.address,
                           command->grant.bytes, command->grant.target);
        case MAIA_COMMAND_GRANT_PAGES: return grant_pages(command);
        case MAIA_COMMAND_REVOKE:
            return command->revoke.reserved == 0
                       ? withdraw(MAIA_PROTECTION_COMMAND_REVOKE, command->revoke.address,
                                  command->revoke.bytes)
                       : MAIA_COMPLETION_BAD_COMMAND;
        default: return change_semaphores(command);
    }
}
