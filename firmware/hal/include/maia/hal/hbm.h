/*
 * The HBM controllers. Each is known by the address of its registers.
 *
 * The steps are in their order. None waits, so that the caller can take all stacks through each
 * together, and wait in its own way. They are inline, so that one out of turn is reported at the
 * caller's line.
 */
#ifndef MAIA_HAL_HBM_H
#define MAIA_HAL_HBM_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/hbm_controller.h>

#define MAIA_HBM_RESET_US 200U
#define MAIA_HBM_SETTLE_US 4000U

/* The region's cluster must have its clock, and the link to its memory interface die be up. */
static inline uint64_t maia_hbm_stack(unsigned region, unsigned stack) {
    return maia_unit_base(maia_memory_unit(maia_self_xpu(), region)) +
           MAIA_HBM_CONTROLLER_OFFSET(stack);
}

MAIA_INLINE void maia_hbm_power(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__POWER_bm);
}

/* MAIA_HBM_RESET_US later. */
MAIA_INLINE void maia_hbm_release_reset(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL,
                    MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bm);
}

/* MAIA_HBM_SETTLE_US later. */
MAIA_INLINE void maia_hbm_train(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__TRAIN_bm);
}

MAIA_INLINE bool maia_hbm_is_trained(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) &
           MAIA_HBM_CONTROLLER__STATUS__TRAINED_bm;
}

/* Clears the contents. */
MAIA_INLINE void maia_hbm_initialise(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL,
                    MAIA_HBM_CONTROLLER__CONTROL__INITIALISE_bm);
}

MAIA_INLINE bool maia_hbm_is_initialised(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) &
           MAIA_HBM_CONTROLLER__STATUS__INITIALISED_bm;
}

MAIA_INLINE void maia_hbm_enable(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__CONTROL, MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bm);
}

#endif
