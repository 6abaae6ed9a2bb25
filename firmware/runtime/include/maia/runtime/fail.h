/* What firmware does when it cannot go on. */
#ifndef MAIA_RUNTIME_FAIL_H
#define MAIA_RUNTIME_FAIL_H

#include <maia/address.h>
#include <maia/regs/host_interface.h>

/* Sleeps for ever. */
_Noreturn void maia_halt(void);

/*
 * Tells the host, through the DCP if this is another processor, and halts. `unit` may be 0.
 * For a hung engine, which a reset may cure, the DCP resets the XPU instead.
 */
_Noreturn void maia_fail(enum maia_boot_error error, maia_unit_t unit);

/* For a trap handler: writes the crash log, prints it and fails. `x` holds the 32 registers. */
_Noreturn void maia_crash(const uint64_t* x);

#endif
