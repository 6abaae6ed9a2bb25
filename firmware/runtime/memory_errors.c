#include <maia/hal/ecc.h>
#include <maia/runtime/memory_errors.h>
#include <maia/runtime/report.h>
#include <maia/runtime/wait.h>

void maia_watch_memory(maia_unit_t unit, enum maia_irq source, uint32_t scrub_period_us) {
    maia_ecc_set_scrub_period(unit, scrub_period_us);
    maia_ecc_enable_interrupt(unit);
    maia_wait_on(source);
}

static enum maia_remedy mend(maia_unit_t unit, const struct maia_ecc_error* error) {
    maia_ecc_scrub(unit, error->offset);
    if (error->severity != MAIA_ECC_SEVERITY_CORRECTED_SINGLE &&
        maia_ecc_retire(unit, error->offset)) {
        return MAIA_REMEDY_RETIRED;
    }
    return error->severity == MAIA_ECC_SEVERITY_UNCORRECTABLE ? MAIA_REMEDY_NONE
                                                              : MAIA_REMEDY_SCRUBBED;
}

void maia_mend_memory(maia_unit_t unit, uint64_t base) {
    maia_ecc_acknowledge(unit);
    struct maia_ecc_error error;
    while (maia_ecc_take_error(unit, &error)) {
        const enum maia_fault fault = error.severity == MAIA_ECC_SEVERITY_UNCORRECTABLE
                                          ? MAIA_FAULT_UNCORRECTABLE_ERROR
                                          : MAIA_FAULT_CORRECTED_ERROR;
        maia_report(fault, mend(unit, &error), unit, base + error.offset);
    }
}
