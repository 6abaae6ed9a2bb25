/*
 * Waiting in wfi, for firmware that is one loop and takes no interrupt as a trap.
 * It owns the timer, `mie` and the PLIC's threshold.
 */
#ifndef MAIA_RUNTIME_WAIT_H
#define MAIA_RUNTIME_WAIT_H

#include <maia/address.h>
#include <maia/hal/clint.h>

/* From now on the source ends maia_wait_for_events. */
void maia_wait_on(enum maia_irq source);

/* From now on the source is a trap, whatever the firmware is doing. For the watchdog. */
void maia_trap_on(enum maia_irq source);

/*
 * Sleeps until a source is pending or the timer reaches `deadline`, which may be MAIA_NEVER.
 * Returns the sources, a bit each. Quieten them before the next call, which completes them.
 */
uint32_t maia_wait_for_events(uint64_t deadline);

/*
 * The same, but it calls `work` in place of sleeping. What would end the sleep interrupts any user
 * mode that `work` enters, and ends any wfi of its own; it should then return.
 */
uint32_t maia_work_until_events(uint64_t deadline, void (*work)(void));

/* Sleeps until one source, which maia_wait_for_events does not watch, is pending. */
void maia_wait_for_source(enum maia_irq source);

/* Sleeps for at least that long. */
void maia_sleep_us(uint32_t microseconds);

/*
 * A bounded wait for hardware that has no interrupt:
 *
 *     struct maia_poll poll = maia_poll_for_us(1000);
 *     while (!maia_pll_locked()) {
 *         if (!maia_poll_again(&poll)) {
 *             maia_fail(MAIA_BOOT_ERROR_PLL, 0);
 *         }
 *     }
 */
struct maia_poll {
    uint64_t deadline;
    uint32_t pause_us;
};

static inline struct maia_poll maia_poll_for_us(uint32_t microseconds) {
    return (struct maia_poll){.deadline = maia_clint_after_us(microseconds), .pause_us = 1};
}

/* Sleeps a little longer each time. Returns false once the time is up. */
bool maia_poll_again(struct maia_poll* poll);

#endif
