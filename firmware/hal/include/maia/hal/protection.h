/* What each context may touch. For the DCP. */
#ifndef MAIA_HAL_PROTECTION_H
#define MAIA_HAL_PROTECTION_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/protection.h>

static inline uint64_t maia_protection_registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_PROTECTION_OFFSET;
}

/* Names the context that later commands change. */
static inline void maia_protection_select(uint32_t context) {
    maia_write32(maia_protection_registers() + MAIA_PROTECTION__CONTEXT, context);
}

static inline enum maia_protection_result maia_protection_command(
    enum maia_protection_command command, uint64_t first, uint64_t size, uint64_t target) {
    const uint64_t unit = maia_protection_registers();
    maia_write64(unit + MAIA_PROTECTION__FIRST, first);
    maia_write64(unit + MAIA_PROTECTION__SIZE, size);
    maia_write64(unit + MAIA_PROTECTION__TARGET, target);
    maia_write32(unit + MAIA_PROTECTION__COMMAND, command);
    return (enum maia_protection_result)maia_read32(unit + MAIA_PROTECTION__STATUS);
}

#endif
