/*
 * The HBM controllers. Each is known by the address of its registers.
 *
 * The steps are in their order. None waits, so that the caller can take all stacks through each
 * together, and wait in its own way.
 */
#ifndef MAIA_HAL_HBM_H
#define MAIA_HAL_HBM_H

#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/hbm_controller.h>

#define MAIA_HBM_RESET_US 200U
#define MAIA_HBM_SETTLE_US 4000U
#define MAIA_HBM_LANES_PER_CHANNEL (1U << MAIA_HBM_CONTROLLER__BAD_LANE__LANE_bw)

/* The link to the region's memory interface die must be up. */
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

/* Optional, in the stack's clocks. 0, as out of reset, is the least that the stack allows. */
MAIA_INLINE void maia_hbm_set_latencies(uint64_t stack, unsigned read, unsigned write) {
    maia_write32(stack + MAIA_HBM_CONTROLLER__MODE,
                 MAIA_FIELD_PUT(MAIA_HBM_CONTROLLER__MODE__READ_LATENCY, read) |
                     MAIA_FIELD_PUT(MAIA_HBM_CONTROLLER__MODE__WRITE_LATENCY, write));
}

/*
 * MAIA_HBM_SETTLE_US after the release of reset. Identifies the stack, tests its lanes, loads its
 * mode registers and trains it. After a failure, it goes on from the procedure that failed.
 */
MAIA_INLINE void maia_hbm_train(uint64_t stack) {
    const uint32_t passed = maia_read32(stack + MAIA_HBM_CONTROLLER__PASSED);
    maia_write32(stack + MAIA_HBM_CONTROLLER__COMMAND,
                 (2 * MAIA_HBM_CONTROLLER__COMMAND__TRAIN_STROBE_bm - 1) & ~passed);
}

MAIA_INLINE bool maia_hbm_is_trained(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) &
           MAIA_HBM_CONTROLLER__STATUS__TRAINED_bm;
}

MAIA_INLINE bool maia_hbm_has_failed(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) &
           MAIA_HBM_CONTROLLER__STATUS__FAILED_bm;
}

/* Once the stack has been identified. */
MAIA_INLINE uint32_t maia_hbm_size_mib(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__SIZE_MIB);
}

/* Finds the lowest lane that is bad and not repaired, once the lanes have been tested. */
MAIA_INLINE bool maia_hbm_find_bad_lane(uint64_t stack, unsigned* lane) {
    const uint32_t bad = maia_read32(stack + MAIA_HBM_CONTROLLER__BAD_LANE);
    *lane =
        MAIA_FIELD_GET(MAIA_HBM_CONTROLLER__BAD_LANE__CHANNEL, bad) * MAIA_HBM_LANES_PER_CHANNEL +
        MAIA_FIELD_GET(MAIA_HBM_CONTROLLER__BAD_LANE__LANE, bad);
    return bad & MAIA_HBM_CONTROLLER__BAD_LANE__FOUND_bm;
}

/* At any time after that. Returns false if the spare of the lane's channel is taken. */
MAIA_INLINE bool maia_hbm_repair_lane(uint64_t stack, unsigned lane) {
    const uint64_t repair =
        stack + MAIA_HBM_CONTROLLER__LANE_REPAIR(lane / MAIA_HBM_LANES_PER_CHANNEL);
    if (maia_read32(repair) & MAIA_HBM_CONTROLLER__LANE_REPAIRX__ENABLE_bm) {
        return false;
    }
    maia_write32(repair, MAIA_HBM_CONTROLLER__LANE_REPAIRX__ENABLE_bm |
                             MAIA_FIELD_PUT(MAIA_HBM_CONTROLLER__LANE_REPAIRX__LANE,
                                            lane % MAIA_HBM_LANES_PER_CHANNEL));
    return true;
}

/* Optional: spreads every stride over all pseudo-channels and banks. */
MAIA_INLINE void maia_hbm_hash_addresses(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__INTERLEAVE,
                    MAIA_HBM_CONTROLLER__INTERLEAVE__HASH_bm);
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

/* Undoes all the steps. */
MAIA_INLINE void maia_hbm_power_off(uint64_t stack) {
    maia_write32(stack + MAIA_HBM_CONTROLLER__CONTROL, 0);
}

/* Out of reset, refresh is all-bank. */
MAIA_INLINE void maia_hbm_refresh_per_bank(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__REFRESH,
                    MAIA_HBM_CONTROLLER__REFRESH__PER_BANK_bm);
}

/* The region takes no access from entering until maia_hbm_is_in_self_refresh is false again. */
MAIA_INLINE void maia_hbm_enter_self_refresh(uint64_t stack) {
    maia_set_bits32(stack + MAIA_HBM_CONTROLLER__REFRESH,
                    MAIA_HBM_CONTROLLER__REFRESH__SELF_REFRESH_bm);
}

MAIA_INLINE void maia_hbm_leave_self_refresh(uint64_t stack) {
    maia_clear_bits32(stack + MAIA_HBM_CONTROLLER__REFRESH,
                      MAIA_HBM_CONTROLLER__REFRESH__SELF_REFRESH_bm);
}

MAIA_INLINE bool maia_hbm_is_in_self_refresh(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) &
           MAIA_HBM_CONTROLLER__STATUS__SELF_REFRESH_bm;
}

MAIA_INLINE unsigned maia_hbm_celsius(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__TEMPERATURE);
}

MAIA_INLINE bool maia_hbm_is_hot(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__STATUS) & MAIA_HBM_CONTROLLER__STATUS__HOT_bm;
}

MAIA_INLINE bool maia_hbm_has_tripped(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__TRIP) & MAIA_HBM_CONTROLLER__TRIP__TRIPPED_bm;
}

/* Keeps the stack idle for 0 to 90 percent of the time. */
MAIA_INLINE void maia_hbm_throttle(uint64_t stack, unsigned percent) {
    maia_write32(stack + MAIA_HBM_CONTROLLER__THROTTLE, percent);
}

MAIA_INLINE bool maia_hbm_is_throttled(uint64_t stack) {
    return maia_read32(stack + MAIA_HBM_CONTROLLER__THROTTLE) != 0;
}

/* Interrupts on a bad lane, on a trip, and when the stack becomes hot or stops being so. */
MAIA_INLINE void maia_hbm_enable_interrupts(uint64_t stack) {
    maia_write32(stack + MAIA_HBM_CONTROLLER__INTR_ENABLE,
                 MAIA_HBM_CONTROLLER__INTR_ENABLE__MASK_bm);
}

/* Clears the interrupts. Do so before looking at the stack, so as to miss nothing. */
MAIA_INLINE void maia_hbm_acknowledge(uint64_t stack) {
    maia_write32(stack + MAIA_HBM_CONTROLLER__INTR_STATE,
                 MAIA_HBM_CONTROLLER__INTR_ENABLE__MASK_bm);
}

#endif
