/* The watchdog. Unfed for its timeout it barks, and after as long again it resets the XPU. */
#ifndef MAIA_HAL_WATCHDOG_H
#define MAIA_HAL_WATCHDOG_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/watchdog.h>

static inline uint64_t maia_watchdog_registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_WATCHDOG_OFFSET;
}

/* The bark raises MAIA_IRQ_WATCHDOG. */
static inline void maia_watchdog_start(uint32_t timeout_us) {
    const uint64_t watchdog = maia_watchdog_registers();
    maia_write32(watchdog + MAIA_WATCHDOG__TIMEOUT_US, timeout_us);
    maia_write32(watchdog + MAIA_WATCHDOG__INTR_ENABLE, MAIA_WATCHDOG__INTR_STATE__BARK_bm);
    maia_write32(watchdog + MAIA_WATCHDOG__CONTROL, MAIA_WATCHDOG__CONTROL__ENABLE_bm);
}

static inline void maia_watchdog_stop(void) {
    maia_write32(maia_watchdog_registers() + MAIA_WATCHDOG__CONTROL, 0);
}

static inline void maia_watchdog_feed(void) {
    maia_write32(maia_watchdog_registers() + MAIA_WATCHDOG__FEED, 0);
}

static inline bool maia_watchdog_has_barked(void) {
    return maia_read32(maia_watchdog_registers() + MAIA_WATCHDOG__INTR_STATE) &
           MAIA_WATCHDOG__INTR_STATE__BARK_bm;
}

#endif
