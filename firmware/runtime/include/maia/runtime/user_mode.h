/* Runs code in user mode, as a coroutine of firmware that itself keeps no floating-point values. */
#ifndef MAIA_RUNTIME_USER_MODE_H
#define MAIA_RUNTIME_USER_MODE_H

#include <stdint.h>

/* user_mode.S knows this layout. */
struct maia_user_registers {
    uint64_t x[32];
    uint64_t f[32];
    uint64_t fcsr;
    uint64_t pc;
};

/*
 * Lets user mode read and execute from `first` up to `writable`, read and write from there up to
 * `end`, and read and write the global space. It gets nothing else but the counters, and no wfi.
 */
void maia_confine_user(uint64_t first, uint64_t writable, uint64_t end);

/*
 * Runs until the next trap or interrupt, and returns its mcause. mstatus.MIE must be clear. The
 * floating-point registers are loaded only after maia_confine_user, or if firmware has used them.
 */
uint64_t maia_run_user(struct maia_user_registers* registers);

#endif
