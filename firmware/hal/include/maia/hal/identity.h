/* Who this processor is. */
#ifndef MAIA_HAL_IDENTITY_H
#define MAIA_HAL_IDENTITY_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/identity.h>

static inline maia_unit_t maia_self(void) {
    return maia_read32(MAIA_IDENTITY_BASE + MAIA_IDENTITY__UNIT);
}

static inline unsigned maia_self_xpu(void) {
    return maia_unit_xpu(maia_self());
}

static inline uint64_t maia_self_ram_size(void) {
    return maia_read64(MAIA_IDENTITY_BASE + MAIA_IDENTITY__RAM_SIZE);
}

/* Where engines and other processors find what a pointer points to. The ROM's RAM has no such. */
static inline uint64_t maia_global_address(const void* pointer) {
    const uint64_t address = (uintptr_t)pointer;
    return address < MAIA_PRIVATE_SIZE ? maia_unit_base(maia_self()) + address : address;
}

#endif
