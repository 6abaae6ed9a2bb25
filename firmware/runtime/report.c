#include <maia/hal/core_control.h>
#include <maia/hal/hart.h>
#include <maia/hal/identity.h>
#include <maia/runtime/report.h>

void maia_report(enum maia_fault fault, enum maia_remedy remedy, maia_unit_t unit,
                 uint64_t detail) {
    /* An interrupt's handler might make a report between two of the writes. */
    const uint64_t traps = MAIA_CSR_READ(mstatus) & MAIA_MSTATUS_MIE;
    MAIA_CSR_CLEAR(mstatus, MAIA_MSTATUS_MIE);
    const uint64_t registers = maia_core_registers(maia_self());
    maia_write64(registers + MAIA_CORE_CONTROL__REPORT_DETAIL, detail);
    maia_write32(registers + MAIA_CORE_CONTROL__REPORT_UNIT, unit);
    maia_write32(registers + MAIA_CORE_CONTROL__REPORT,
                 MAIA_FIELD_PUT(MAIA_CORE_CONTROL__REPORT__FAULT, fault) |
                     MAIA_FIELD_PUT(MAIA_CORE_CONTROL__REPORT__REMEDY, remedy));
    MAIA_CSR_SET(mstatus, traps);
}
