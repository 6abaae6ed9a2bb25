#include <maia/hal/sync.h>

static uint64_t registers_of(maia_handle_t semaphore) {
    return maia_sync_registers(maia_handle_unit(semaphore));
}

static uint32_t threshold_interrupt(unsigned threshold) {
    return MAIA_FIELD_PUT(MAIA_SYNC__INTR_STATE__THRESHOLD, 1U << threshold);
}

void maia_semaphore_signal(maia_handle_t semaphore, uint32_t amount) {
    maia_write32(maia_semaphore_signal_address(semaphore), amount);
}

uint32_t maia_semaphore_count(maia_handle_t semaphore) {
    return maia_read32(registers_of(semaphore) + MAIA_SYNC__COUNT(maia_handle_number(semaphore)));
}

void maia_semaphore_set(maia_handle_t semaphore, uint32_t count) {
    maia_write32(registers_of(semaphore) + MAIA_SYNC__COUNT(maia_handle_number(semaphore)), count);
}

bool maia_semaphore_try_take(maia_handle_t semaphore) {
    const unsigned number = maia_handle_number(semaphore);
    return maia_read32(registers_of(semaphore) + MAIA_SYNC__TAKE_ONE(number)) &
           MAIA_SYNC__TAKE_ONEX__TAKEN_bm;
}

void maia_threshold_enable(unsigned threshold, maia_handle_t semaphore, uint32_t count) {
    const uint64_t sync = registers_of(semaphore);
    const unsigned number = maia_handle_number(semaphore);
    maia_write32(sync + MAIA_SYNC__THRESHOLD__COUNT(threshold), count);
    maia_write32(sync + MAIA_SYNC__THRESHOLD__CONTROL(threshold),
                 MAIA_FIELD_PUT(MAIA_SYNC__THRESHOLDX__CONTROL__SEMAPHORE, number) |
                     MAIA_SYNC__THRESHOLDX__CONTROL__ENABLE_bm);
    maia_set_bits32(sync + MAIA_SYNC__INTR_ENABLE, threshold_interrupt(threshold));
}

void maia_threshold_disable(maia_unit_t unit, unsigned threshold) {
    maia_write32(maia_sync_registers(unit) + MAIA_SYNC__THRESHOLD__CONTROL(threshold), 0);
    maia_threshold_acknowledge(unit, threshold);
}

void maia_threshold_acknowledge(maia_unit_t unit, unsigned threshold) {
    maia_write32(maia_sync_registers(unit) + MAIA_SYNC__INTR_STATE, threshold_interrupt(threshold));
}

void maia_barrier_set(maia_unit_t unit, unsigned barrier, unsigned arrive, unsigned release,
                      unsigned parties) {
    maia_write32(maia_sync_registers(unit) + MAIA_SYNC__BARRIER__CONTROL(barrier),
                 MAIA_FIELD_PUT(MAIA_SYNC__BARRIERX__CONTROL__ARRIVE, arrive) |
                     MAIA_FIELD_PUT(MAIA_SYNC__BARRIERX__CONTROL__RELEASE, release) |
                     MAIA_FIELD_PUT(MAIA_SYNC__BARRIERX__CONTROL__PARTIES, parties));
}
