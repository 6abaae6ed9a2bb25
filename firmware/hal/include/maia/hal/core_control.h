/* Starts and stops another unit's processor. */
#ifndef MAIA_HAL_CORE_CONTROL_H
#define MAIA_HAL_CORE_CONTROL_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/core_control.h>

static inline uint64_t maia_core_registers(maia_unit_t unit) {
    return maia_unit_base(unit) + MAIA_CORE_CONTROL_OFFSET;
}

static inline uint64_t maia_core_ram_size(maia_unit_t unit) {
    return maia_read64(maia_core_registers(unit) + MAIA_CORE_CONTROL__RAM_SIZE);
}

static inline bool maia_core_is_running(maia_unit_t unit) {
    return maia_read32(maia_core_registers(unit) + MAIA_CORE_CONTROL__CONTROL) &
           MAIA_CORE_CONTROL__CONTROL__RUN_bm;
}

static inline void maia_core_start(maia_unit_t unit, uint64_t entry) {
    maia_write64(maia_core_registers(unit) + MAIA_CORE_CONTROL__ENTRY, entry);
    maia_write32(maia_core_registers(unit) + MAIA_CORE_CONTROL__CONTROL,
                 MAIA_CORE_CONTROL__CONTROL__RUN_bm);
}

/* The context that checks the global addresses of its user mode. */
static inline void maia_core_set_context(maia_unit_t unit, uint32_t context) {
    maia_write32(maia_core_registers(unit) + MAIA_CORE_CONTROL__CONTEXT, context);
}

static inline void maia_core_stop(maia_unit_t unit) {
    maia_write32(maia_core_registers(unit) + MAIA_CORE_CONTROL__CONTROL, 0);
}

#endif
