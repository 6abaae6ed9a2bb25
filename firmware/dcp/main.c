/* The stock device firmware: brings the XPU up, and then serves the host. */
#include <maia/hal/host_interface.h>
#include <maia/hal/watchdog.h>
#include <maia/runtime/fail.h>

#include "dcp.h"

#define WATCHDOG_TIMEOUT_US 100000U

void show_life(void) {
    maia_watchdog_feed();
    maia_host_heartbeat();
}

void pause_or_fail(struct maia_poll* poll, enum maia_boot_error error, maia_unit_t unit) {
    if (!maia_poll_again(poll)) {
        maia_fail(error, unit);
    }
    maia_watchdog_feed();
}

static void begin(enum maia_boot_stage stage) {
    maia_host_set_stage(stage);
    show_life();
}

int main(void) {
    maia_watchdog_start(WATCHDOG_TIMEOUT_US);
    maia_trap_on(MAIA_IRQ_WATCHDOG);
    const struct maia_geometry geometry = maia_device_geometry();

    begin(MAIA_BOOT_STAGE_CLOCKS);
    start_clocks(&geometry);

    begin(MAIA_BOOT_STAGE_DIE_LINKS);
    train_die_links(&geometry);
    enable_ports(&geometry); /* they train while the HBM settles */

    begin(MAIA_BOOT_STAGE_HBM);
    start_hbm(&geometry);

    begin(MAIA_BOOT_STAGE_NETWORK);
    start_network(&geometry);

    begin(MAIA_BOOT_STAGE_PROCESSORS);
    serve_host(&geometry, start_processors(&geometry));
}
