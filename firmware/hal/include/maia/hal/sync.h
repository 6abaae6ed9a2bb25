/* Synchronizers. Any semaphore can be signalled; the rest needs the synchronizer within reach. */
#ifndef MAIA_HAL_SYNC_H
#define MAIA_HAL_SYNC_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/sync.h>

static inline uint64_t maia_sync_registers(maia_unit_t unit) {
    return maia_unit_base(unit) + MAIA_SYNC_OFFSET;
}

/* Writing a number here signals the semaphore by that much. */
static inline uint64_t maia_semaphore_signal_address(maia_handle_t semaphore) {
    return maia_sync_registers(maia_handle_unit(semaphore)) +
           MAIA_SYNC__ADD(maia_handle_number(semaphore));
}

/* Overflow is a store access fault. */
void maia_semaphore_signal(maia_handle_t semaphore, uint32_t amount);

uint32_t maia_semaphore_count(maia_handle_t semaphore);
void maia_semaphore_set(maia_handle_t semaphore, uint32_t count);

/* Takes 1 if there is one to take. */
bool maia_semaphore_try_take(maia_handle_t semaphore);

/* Raises MAIA_IRQ_SYNC in the semaphore's own unit while it counts at least `count`. */
void maia_threshold_enable(unsigned threshold, maia_handle_t semaphore, uint32_t count);
void maia_threshold_disable(maia_unit_t unit, unsigned threshold);

/* Clears the interrupt, unless the count is still reached. */
void maia_threshold_acknowledge(maia_unit_t unit, unsigned threshold);

/* Once `arrive` counts `parties`, each of as many semaphores from `release` on gets 1. */
void maia_barrier_set(maia_unit_t unit, unsigned barrier, unsigned arrive, unsigned release,
                      unsigned parties);

#endif
