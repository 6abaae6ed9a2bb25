/* Starts the CCPs, which start their TCPs, and watches over all of them. */
#include <maia/hal/cluster_control.h>
#include <maia/hal/core_control.h>
#include <maia/hal/identity.h>
#include <maia/hal/sync.h>
#include <maia/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/loader.h>

#include "dcp.h"

/* A tile that its CCP has not enabled cannot even be asked. */
static bool is_connected(maia_unit_t unit) {
    return maia_unit_level(unit) == MAIA_LEVEL_CLUSTER ||
           maia_cluster_enabled_tiles(maia_unit_parent(unit)) >> maia_unit_tile(unit) & 1;
}

static bool is_missing(maia_unit_t unit) {
    return !is_connected(unit) || maia_read32(MAIA_MAILBOX(unit, checked_in)) == 0;
}

/* Mailboxes outlive a reset, but a parent clears one just before it starts the processor. */
static bool has_failed(maia_unit_t unit) {
    return is_connected(unit) && maia_core_is_running(unit) &&
           maia_read32(MAIA_MAILBOX(unit, error)) != MAIA_BOOT_ERROR_NONE;
}

/* The first CCP or TCP that meets the test, a CCP before its tiles; or 0. */
static maia_unit_t find_processor(const struct maia_geometry* geometry,
                                  bool (*test)(maia_unit_t unit)) {
    for (unsigned cluster = 0; cluster < geometry->clusters; ++cluster) {
        if (test(maia_cluster_unit(geometry->xpu, cluster))) {
            return maia_cluster_unit(geometry->xpu, cluster);
        }
        const uint32_t good = maia_device_good_tiles(cluster);
        for (unsigned tile = 0; tile < geometry->tiles_per_cluster; ++tile) {
            if ((good >> tile & 1) && test(maia_tile_unit(geometry->xpu, cluster, tile))) {
                return maia_tile_unit(geometry->xpu, cluster, tile);
            }
        }
    }
    return 0;
}

void fail_on_alarm(const struct maia_geometry* geometry) {
    const maia_handle_t alarm = maia_handle(maia_self(), MAIA_SEMAPHORE_ALARM);
    if (maia_semaphore_count(alarm) == 0) {
        return;
    }
    /* It may be a stray signal from a descriptor, with no failure behind it. */
    maia_semaphore_set(alarm, 0);
    const maia_unit_t unit = find_processor(geometry, has_failed);
    if (unit != 0) {
        maia_fail(maia_read32(MAIA_MAILBOX(unit, error)),
                  maia_read32(MAIA_MAILBOX(unit, error_unit)));
    }
}

unsigned start_processors(const struct maia_geometry* geometry) {
    static struct maia_descriptor ring;
    struct maia_queue dma;
    maia_queue_open(&dma, maia_dma_queue(maia_io_unit(geometry->xpu, 0)), &ring, 1);

    const struct maia_image image = maia_boot_image();
    unsigned expected = 0;
    for (unsigned cluster = 0; cluster < geometry->clusters; ++cluster) {
        const uint32_t tiles = maia_device_good_tiles(cluster);
        maia_start_processor(&dma, &image, maia_cluster_unit(geometry->xpu, cluster), tiles);
        expected += 1 + __builtin_popcount(tiles);
    }

    /* The count says when to look, and the mailboxes who it was: one might check in twice. */
    const maia_handle_t check_ins = maia_handle(maia_self(), MAIA_SEMAPHORE_CHECK_IN);
    struct maia_poll poll = maia_poll_for_us(STEP_TIMEOUT_US);
    while (maia_semaphore_count(check_ins) < expected ||
           find_processor(geometry, is_missing) != 0) {
        fail_on_alarm(geometry);
        if (!maia_poll_again(&poll)) {
            maia_fail(MAIA_BOOT_ERROR_CHECK_IN, find_processor(geometry, is_missing));
        }
    }
    return 1 + expected;
}
