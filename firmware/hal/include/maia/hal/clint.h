/* The processor's timer. */
#ifndef MAIA_HAL_CLINT_H
#define MAIA_HAL_CLINT_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/clint.h>

#define MAIA_TICKS_PER_US (MAIA_TIMER_HZ / 1000000)
#define MAIA_NEVER UINT64_MAX

/* Ticks since power-on. */
static inline uint64_t maia_clint_now(void) {
    return maia_read64(MAIA_CLINT_BASE + MAIA_CLINT__MTIME);
}

/* The first tick that is sure to be at least this far away, part of this one having passed. */
static inline uint64_t maia_clint_after_us(uint64_t microseconds) {
    return maia_clint_now() + microseconds * MAIA_TICKS_PER_US + 1;
}

/* The timer interrupt is pending from that tick on. */
static inline void maia_clint_set_alarm(uint64_t tick) {
    maia_write64(MAIA_CLINT_BASE + MAIA_CLINT__MTIMECMP, tick);
}

#endif
