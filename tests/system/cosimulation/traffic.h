/* What the programs that exercise the DCP's synchronizer and DMA engine share. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <maia/address.h>
#include <maia/regs/descriptor.h>
#include <maia/regs/queue.h>
#include <maia/regs/sync.h>
#include <stddef.h>

#include "../../support/runtime/runtime.h"

#ifndef SEED
#define SEED 0
#endif

#define SYNC(offset) REG32(MAIA_XPU_BASE + MAIA_SYNC_OFFSET + (offset))
#define QUEUE(offset) REG32(MAIA_XPU_BASE + MAIA_QUEUE_OFFSET(MAIA_ENGINE_DMA) + (offset))
#define QUEUE64(offset) REG64(MAIA_XPU_BASE + MAIA_QUEUE_OFFSET(MAIA_ENGINE_DMA) + (offset))

static inline uint64_t global(const void* in_ram) {
    return MAIA_XPU_BASE + (uintptr_t)in_ram;
}

static inline maia_handle_t semaphore(unsigned number) {
    return maia_handle(maia_device_unit(0), number);
}

static inline uint32_t queue_state(void) {
    return QUEUE(MAIA_QUEUE__STATUS) & MAIA_QUEUE__STATUS__STATE_bm;
}

/* SplitMix64. */
static inline uint64_t draw(uint64_t* state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t below(uint32_t limit) {
    static uint64_t state = SEED;
    return (uint32_t)(draw(&state) % limit);
}

/* Adds to a digest of all that the program has seen, and returns it. */
static inline uint64_t digest(uint64_t value) {
    static uint64_t sum;
    sum ^= value;
    return sum = draw(&sum);
}

/* The compiler clears structures with it. */
void* memset(void* to, int value, size_t size) { /* NOLINT(misc-definitions-in-headers) */
    for (volatile uint8_t* byte = to; size != 0; --size) {
        *byte++ = (uint8_t)value;
    }
    return to;
}

#endif
