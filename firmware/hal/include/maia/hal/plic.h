/* The processor's interrupt controller. Sources are levels: quieten one before completing it. */
#ifndef MAIA_HAL_PLIC_H
#define MAIA_HAL_PLIC_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/plic.h>

/* `priority` is from 1 to 7. */
static inline void maia_plic_enable(unsigned source, unsigned priority) {
    maia_write32(MAIA_PLIC_BASE + MAIA_PLIC__PRIORITY(source), priority);
    maia_set_bits32(MAIA_PLIC_BASE + MAIA_PLIC__ENABLE(source / 32), 1U << source % 32);
}

static inline void maia_plic_disable(unsigned source) {
    maia_clear_bits32(MAIA_PLIC_BASE + MAIA_PLIC__ENABLE(source / 32), 1U << source % 32);
}

/* Only sources of a higher priority interrupt. */
static inline void maia_plic_set_threshold(unsigned priority) {
    maia_write32(MAIA_PLIC_BASE + MAIA_PLIC__THRESHOLD, priority);
}

/* The most urgent source, or 0. */
static inline unsigned maia_plic_claim(void) {
    return maia_read32(MAIA_PLIC_BASE + MAIA_PLIC__CLAIM);
}

static inline void maia_plic_complete(unsigned source) {
    maia_write32(MAIA_PLIC_BASE + MAIA_PLIC__CLAIM, source);
}

#endif
