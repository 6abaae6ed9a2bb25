#include <maia/hal/ecc.h>
#include <maia/mmio.h>

#define ALL_INTERRUPTS (MAIA_ECC__INTR_STATE__CORRECTED_bm | MAIA_ECC__INTR_STATE__UNCORRECTABLE_bm)

static uint64_t ecc_of(maia_unit_t unit) {
    return maia_unit_base(unit) + MAIA_ECC_OFFSET;
}

void maia_ecc_enable_interrupt(maia_unit_t unit) {
    maia_write32(ecc_of(unit) + MAIA_ECC__INTR_ENABLE, ALL_INTERRUPTS);
}

void maia_ecc_acknowledge(maia_unit_t unit) {
    maia_write32(ecc_of(unit) + MAIA_ECC__INTR_STATE, ALL_INTERRUPTS);
}

bool maia_ecc_take_error(maia_unit_t unit, struct maia_ecc_error* error) {
    const uint32_t status = maia_read32(ecc_of(unit) + MAIA_ECC__LOG_STATUS);
    error->severity = MAIA_FIELD_GET(MAIA_ECC__LOG_STATUS__SEVERITY, status);
    if (error->severity == MAIA_ECC_SEVERITY_NONE) {
        return false;
    }
    error->offset = maia_read64(ecc_of(unit) + MAIA_ECC__LOG_OFFSET);
    maia_write32(ecc_of(unit) + MAIA_ECC__COMMAND, MAIA_ECC__COMMAND__POP_bm);
    return true;
}

void maia_ecc_set_scrub_period(maia_unit_t unit, uint32_t microseconds) {
    maia_write32(ecc_of(unit) + MAIA_ECC__SCRUB_PERIOD_US, microseconds);
}

void maia_ecc_scrub(maia_unit_t unit, uint64_t offset) {
    maia_write64(ecc_of(unit) + MAIA_ECC__TARGET, offset);
    maia_write32(ecc_of(unit) + MAIA_ECC__COMMAND, MAIA_ECC__COMMAND__SCRUB_bm);
}

bool maia_ecc_retire(maia_unit_t unit, uint64_t offset) {
    if (maia_read32(ecc_of(unit) + MAIA_ECC__SPARE_ROWS) == 0) {
        return false;
    }
    maia_write64(ecc_of(unit) + MAIA_ECC__TARGET, offset);
    maia_write32(ecc_of(unit) + MAIA_ECC__COMMAND, MAIA_ECC__COMMAND__RETIRE_bm);
    return true;
}

uint32_t maia_ecc_corrected(maia_unit_t unit) {
    return maia_read32(ecc_of(unit) + MAIA_ECC__CORRECTED);
}

uint32_t maia_ecc_uncorrectable(maia_unit_t unit) {
    return maia_read32(ecc_of(unit) + MAIA_ECC__UNCORRECTABLE);
}

uint32_t maia_ecc_spare_rows(maia_unit_t unit) {
    return maia_read32(ecc_of(unit) + MAIA_ECC__SPARE_ROWS);
}
