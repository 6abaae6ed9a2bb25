/* The package's clocks, die-to-die links and HBM. */
#include <maia/hal/die_link.h>
#include <maia/hal/hbm.h>
#include <stdio.h>

#include "dcp.h"

void start_clocks(const struct maia_geometry* geometry) {
    maia_pll_enable();
    struct maia_poll poll = maia_poll_for_us(STEP_TIMEOUT_US);
    while (!maia_pll_locked()) {
        pause_or_fail(&poll, MAIA_BOOT_ERROR_PLL, 0);
    }
    maia_device_clock_clusters((1U << geometry->clusters) - 1);
}

static void await_link(uint64_t link, maia_unit_t die) {
    struct maia_poll poll = maia_poll_for_us(STEP_TIMEOUT_US);
    while (!maia_die_link_is_up(link)) {
        pause_or_fail(&poll, MAIA_BOOT_ERROR_DIE_LINK, die);
    }
}

void train_die_links(const struct maia_geometry* geometry) {
    for (unsigned die = 0; die < geometry->hbm_regions; ++die) {
        maia_die_link_enable(maia_memory_link(die));
    }
    for (unsigned die = 0; die < MAIA_IO_DIES; ++die) {
        maia_die_link_enable(maia_io_link(die));
    }
    for (unsigned die = 0; die < geometry->hbm_regions; ++die) {
        await_link(maia_memory_link(die), maia_memory_unit(geometry->xpu, die));
    }
    for (unsigned die = 0; die < MAIA_IO_DIES; ++die) {
        await_link(maia_io_link(die), maia_io_unit(geometry->xpu, die));
    }
}

static void on_each_stack(const struct maia_geometry* geometry, void (*step)(uint64_t stack)) {
    for (unsigned region = 0; region < geometry->hbm_regions; ++region) {
        for (unsigned stack = 0; stack < geometry->stacks_per_region; ++stack) {
            step(maia_hbm_stack(region, stack));
        }
    }
}

static void await_each_stack(const struct maia_geometry* geometry, bool (*done)(uint64_t stack)) {
    struct maia_poll poll = maia_poll_for_us(STEP_TIMEOUT_US);
    for (unsigned region = 0; region < geometry->hbm_regions; ++region) {
        for (unsigned stack = 0; stack < geometry->stacks_per_region; ++stack) {
            while (!done(maia_hbm_stack(region, stack))) {
                pause_or_fail(&poll, MAIA_BOOT_ERROR_HBM, maia_memory_unit(geometry->xpu, region));
            }
        }
    }
}

/* The stacks go through each step side by side, so all of them take as long as one. */
void start_hbm(const struct maia_geometry* geometry) {
    on_each_stack(geometry, maia_hbm_power);
    maia_sleep_us(MAIA_HBM_RESET_US);
    on_each_stack(geometry, maia_hbm_release_reset);
    maia_sleep_us(MAIA_HBM_SETTLE_US);
    on_each_stack(geometry, maia_hbm_train);
    await_each_stack(geometry, maia_hbm_is_trained);
    on_each_stack(geometry, maia_hbm_initialise);
    await_each_stack(geometry, maia_hbm_is_initialised);
    on_each_stack(geometry, maia_hbm_enable);
    printf("HBM: %u stacks up\n", geometry->hbm_regions * geometry->stacks_per_region);
}
