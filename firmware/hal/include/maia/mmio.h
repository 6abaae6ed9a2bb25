/*
 * Every access to a register goes through these, so that it has the width that the block expects.
 *
 * A write follows all earlier accesses, and a read precedes all later reads. So a
 * doorbell needs no fence after its descriptor, nor does data after the status that announces it.
 */
#ifndef MAIA_MMIO_H
#define MAIA_MMIO_H

#include <maia/field.h>
#include <stdint.h>

/* Inlined even without optimisation, so that a fault is reported at the caller's line. */
#define MAIA_INLINE static inline __attribute__((always_inline, artificial))

/* Orders every access before it with every one after it. */
MAIA_INLINE void maia_fence(void) {
    __asm__ volatile("fence" ::: "memory");
}

MAIA_INLINE void maia_fence_before_write(void) {
    __asm__ volatile("fence iorw, ow" ::: "memory");
}

MAIA_INLINE void maia_fence_after_read(void) {
    __asm__ volatile("fence ir, ir" ::: "memory");
}

MAIA_INLINE uint8_t maia_read8(uint64_t address) {
    const uint8_t value = *(volatile uint8_t*)address;
    maia_fence_after_read();
    return value;
}

MAIA_INLINE uint32_t maia_read32(uint64_t address) {
    const uint32_t value = *(volatile uint32_t*)address;
    maia_fence_after_read();
    return value;
}

MAIA_INLINE uint64_t maia_read64(uint64_t address) {
    const uint64_t value = *(volatile uint64_t*)address;
    maia_fence_after_read();
    return value;
}

MAIA_INLINE void maia_write8(uint64_t address, uint8_t value) {
    maia_fence_before_write();
    *(volatile uint8_t*)address = value;
}

MAIA_INLINE void maia_write32(uint64_t address, uint32_t value) {
    maia_fence_before_write();
    *(volatile uint32_t*)address = value;
}

MAIA_INLINE void maia_write64(uint64_t address, uint64_t value) {
    maia_fence_before_write();
    *(volatile uint64_t*)address = value;
}

MAIA_INLINE void maia_set_bits32(uint64_t address, uint32_t bits) {
    maia_write32(address, maia_read32(address) | bits);
}

MAIA_INLINE void maia_clear_bits32(uint64_t address, uint32_t bits) {
    maia_write32(address, maia_read32(address) & ~bits);
}

#endif
