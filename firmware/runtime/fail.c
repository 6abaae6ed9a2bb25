#include <maia/hal/clint.h>
#include <maia/hal/hart.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/hal/mailbox.h>
#include <maia/hal/uart.h>
#include <maia/hal/watchdog.h>
#include <maia/runtime/fail.h>

enum { RA = 1, SP = 2, REGISTERS = 32 };

static bool is_dcp(void) {
    return maia_unit_level(maia_self()) == MAIA_LEVEL_DEVICE;
}

void maia_halt(void) {
    MAIA_CSR_WRITE(mie, 0);
    for (;;) {
        maia_wfi();
    }
}

void maia_fail(enum maia_boot_error error, maia_unit_t unit) {
    if (!is_dcp()) {
        maia_raise_alarm(error, unit);
        maia_halt();
    }
    if (error == MAIA_BOOT_ERROR_HUNG_ENGINE) {
        maia_host_reset_xpu();
        maia_halt();
    }
    /* A reset would wipe the report, so only a hang is left to run into one. */
    if (error != MAIA_BOOT_ERROR_WATCHDOG) {
        maia_watchdog_stop();
    }
    maia_host_report_error(error, unit);
    maia_halt();
}

static void print(const char* label, uint64_t value) {
    maia_uart_print(label);
    maia_uart_print_hex(value);
}

void maia_crash(const uint64_t* x) {
    const uint64_t mcause = MAIA_CSR_READ(mcause);
    const uint64_t mepc = MAIA_CSR_READ(mepc);
    const uint64_t mtval = MAIA_CSR_READ(mtval);
    print("crash: mcause ", mcause);
    print(" mepc ", mepc);
    print(" mtval ", mtval);
    print(" ra ", x[RA]);
    print(" sp ", x[SP]);
    maia_uart_put('\n');

    const maia_unit_t self = maia_self();
    maia_write64(MAIA_MAILBOX(self, crash.mtime), maia_clint_now());
    maia_write64(MAIA_MAILBOX(self, crash.mcause), mcause);
    maia_write64(MAIA_MAILBOX(self, crash.mepc), mepc);
    maia_write64(MAIA_MAILBOX(self, crash.mtval), mtval);
    for (unsigned n = 0; n < REGISTERS; ++n) {
        maia_write64(MAIA_MAILBOX(self, crash.x) + n * sizeof *x, x[n]);
    }
    maia_write64(MAIA_MAILBOX(self, crash.magic), MAIA_CRASH_MAGIC);

    const bool hung = mcause == MAIA_MCAUSE_EXTERNAL && is_dcp() && maia_watchdog_has_barked();
    maia_fail(hung ? MAIA_BOOT_ERROR_WATCHDOG : MAIA_BOOT_ERROR_CRASH, self);
}
