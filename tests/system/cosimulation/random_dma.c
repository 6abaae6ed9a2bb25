/*
 * Seeded descriptors for a DMA engine, right and wrong, while the core pesters its registers.
 * Prints how many batches halted, and a digest of all that does not depend on timing. With DISTURB
 * it also flushes the queue, and closes its context, in the middle of its work.
 */
#include <maia/regs/protection.h>

#include "traffic.h"

#ifndef DISTURB
#define DISTURB 0
#endif

#define BATCHES 120
#define RING_ENTRIES 8
#define AREA_BYTES 0x3000
#define AWAITED 4 /* the semaphores below it are waited on, and as many above it signalled */
#define CONTEXT 5
#define PROTECTION (MAIA_XPU_BASE + MAIA_PROTECTION_OFFSET)
#define NOTHING (MAIA_XPU_BASE + 0x3f000000)

/* Lists may lie anywhere, so they start off every boundary of the bus. */
static struct {
    uint64_t areas[2][AREA_BYTES / 8];
    uint64_t offset;
    struct maia_descriptor lists[64];
} granted __attribute__((aligned(4096)));

static struct maia_descriptor ring[RING_ENTRIES];
static unsigned listed;
static uint32_t doorbell;

/* How often these are drawn depends on timing, so they have a stream of their own. */
static uint32_t by_chance(uint32_t limit) {
    static uint64_t state = ~(uint64_t)SEED;
    return (uint32_t)(draw(&state) % limit);
}

static void protect(enum maia_protection_command command, uint64_t first, uint64_t size) {
    REG32(PROTECTION + MAIA_PROTECTION__CONTEXT) = CONTEXT;
    REG64(PROTECTION + MAIA_PROTECTION__FIRST) = first;
    REG64(PROTECTION + MAIA_PROTECTION__TARGET) = first;
    REG64(PROTECTION + MAIA_PROTECTION__SIZE) = size;
    REG32(PROTECTION + MAIA_PROTECTION__COMMAND) = command;
}

static void renew_context(void) {
    protect(MAIA_PROTECTION_COMMAND_CLOSE, 0, 0);
    protect(MAIA_PROTECTION_COMMAND_OPEN, 0, 0);
    protect(MAIA_PROTECTION_COMMAND_GRANT, global(&granted), sizeof granted);
    protect(MAIA_PROTECTION_COMMAND_GRANT_SEMAPHORES, 0, 2 * AWAITED);
}

/* The axes in any order, with or without gaps, forwards or backwards. */
static void lay_out(const uint32_t* shape, unsigned size, const void* area,
                    struct maia_operand* operand) {
    const unsigned first = below(2) ? 3 : below(4);
    const bool is_dense = below(2);
    uint64_t extent = size;
    uint64_t start = 0;
    for (unsigned step = 0; step < 4; ++step) {
        const unsigned axis = (first - step) % 4;
        const uint64_t stride = extent + (is_dense || shape[axis] > 40 ? 0 : below(2) * below(4));
        const bool goes_back = !is_dense && shape[axis] <= 40 && below(4) == 0;
        operand->stride[axis] = goes_back ? -stride : stride;
        start += goes_back ? stride * (shape[axis] - 1) : 0;
        extent += stride * (shape[axis] - 1);
    }
    operand->address = global(area) + start + below(AREA_BYTES - extent);
}

static void make_transfer(struct maia_descriptor* descriptor) {
    static const uint8_t types[] = {MAIA_TYPE_E4M3, MAIA_TYPE_BF16, MAIA_TYPE_F32};
    const unsigned order = below(4);
    const unsigned size = 1U << order;
    descriptor->opcode = below(4) ? MAIA_OPCODE_COPY : MAIA_OPCODE_FILL;
    if (order < 3 && below(2)) {
        descriptor->source_type = descriptor->destination_type = types[order];
    } else {
        descriptor->element_size = (uint8_t)size;
    }
    const bool is_one_row = below(4) == 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
        descriptor->shape[axis] = is_one_row ? 1 : 1 + below(3);
    }
    descriptor->shape[3] = is_one_row ? 41 + below(10000 / size) : 1 + below(12);
    descriptor->pattern = (uint64_t)below(UINT32_MAX) << 32 | below(UINT32_MAX);
    const unsigned from = below(2);
    lay_out(descriptor->shape, size, granted.areas[from], &descriptor->source);
    lay_out(descriptor->shape, size, granted.areas[1 - from], &descriptor->destination);
}

/* Each mistake stops the descriptor before it has moved anything, or after it has moved all. */
static void spoil(struct maia_descriptor* descriptor) {
    switch (below(15)) {
        case 0: descriptor->opcode = below(2) ? 7 : MAIA_OPCODE_MATMUL; break;
        case 1: descriptor->flags |= 2U << below(7); break;
        case 2: descriptor->second.stride[below(4)] = 1; break;
        case 3: descriptor->element_size += 9; break;
        case 4: descriptor->source_lane = 1; break;
        case 5: descriptor->destination_type = 99; break;
        case 6: descriptor->shape[0] = descriptor->shape[1] = descriptor->shape[2] << 24; break;
        case 7: descriptor->shape[below(4)] = 0; break;
        case 8:
            descriptor->shape[2] = 2;
            descriptor->destination.stride[2] = below(2) ? 1ULL << 32 : -(1ULL << 62);
            break;
        case 9: descriptor->destination.address = NOTHING + below(100); break;
        case 10: descriptor->source.address = NOTHING + below(100); break;
        case 11: descriptor->destination.address = 0x80100000; break;
        case 12: descriptor->waits[below(3)] = (struct maia_semaphore_use){0x40002100, 1}; break;
        case 13:
            descriptor->signals[below(3)] = (struct maia_semaphore_use){semaphore(99), ~0U};
            break;
        default: descriptor->context = below(2) ? CONTEXT + 1 : 300; break;
    }
}

static void make_descriptor(struct maia_descriptor* descriptor, unsigned depth) {
    *descriptor = (struct maia_descriptor){.flags = below(3) == 0, .tag = 1 + below(9999)};
    descriptor->key = below(2) * below(UINT32_MAX);
    descriptor->context = below(4) == 0 ? CONTEXT : 0;
    for (unsigned slot = 0; slot < 3; ++slot) {
        descriptor->waits[slot].semaphore = semaphore(below(AWAITED));
        descriptor->waits[slot].amount = below(6) == 0 ? 1 + below(3) : 0;
        descriptor->signals[slot].semaphore = semaphore(AWAITED + below(AWAITED));
        descriptor->signals[slot].amount = below(3) == 0 ? 1 + below(9) : 0;
    }
    const unsigned count = depth == 0 ? below(4) : 1;
    if (below(depth == 0 ? 4 : 2) == 0 && listed + count <= 64) {
        struct maia_descriptor* list = &granted.lists[listed];
        listed += count;
        descriptor->opcode = MAIA_OPCODE_CHAIN;
        descriptor->source.address = below(40) == 0 ? NOTHING : global(list);
        descriptor->shape[0] = count;
        descriptor->shape[1] = below(8) == 0 ? 2 * below(2) : 1;
        for (unsigned index = 0; index < count; ++index) {
            make_descriptor(&list[index], depth + 1);
        }
    } else if (below(6) != 0) {
        make_transfer(descriptor);
        if (below(8) == 0) {
            spoil(descriptor);
        }
    }
}

static void pester(void) {
    switch (by_chance(8)) {
        case 0: QUEUE(MAIA_QUEUE__INTR_STATE) = by_chance(8); break;
        case 1: SYNC(MAIA_SYNC__ADD(by_chance(AWAITED))) = 1; break;
        case 2: (void)SYNC(MAIA_SYNC__TAKE_ONE(by_chance(AWAITED))); break;
        case 3: (void)QUEUE(4ULL * by_chance(MAIA_QUEUE_SIZE / 4)); break;
        default:
            for (volatile unsigned pause = by_chance(60); pause != 0; --pause) {
            }
    }
}

/* Returns whether the queue has halted. */
static bool await_end(void) {
    while (queue_state() != MAIA_QUEUE_STATE_HALTED) {
        if (QUEUE(MAIA_QUEUE__HEAD) == doorbell) {
            return false;
        }
        pester();
        if (queue_state() == MAIA_QUEUE_STATE_WAITING) {
            SYNC(MAIA_SYNC__ADD(by_chance(AWAITED))) = 2;
        }
        if (DISTURB && by_chance(60) == 0) {
            QUEUE(MAIA_QUEUE__COMMAND) = MAIA_QUEUE__COMMAND__FLUSH_bm;
        } else if (DISTURB && by_chance(60) == 0) {
            renew_context();
        }
    }
    return true;
}

static bool run_batch(void) {
    const unsigned count = 1 + below(4);
    listed = 0;
    for (unsigned index = 0; index < count; ++index) {
        make_descriptor(&ring[(doorbell + index) % RING_ENTRIES], 0);
    }
    QUEUE(MAIA_QUEUE__CONTEXT) = below(6) == 0 ? CONTEXT : 0;
    QUEUE(MAIA_QUEUE__INTR_ENABLE) = below(4) == 0 ? below(8) : 7;
    __sync_synchronize();
    for (unsigned index = 0; index < count; ++index) {
        QUEUE(MAIA_QUEUE__DOORBELL) = ++doorbell;
        pester();
    }
    const bool has_halted = await_end();
    QUEUE(MAIA_QUEUE__INTR_STATE) = 7;
    digest(QUEUE(MAIA_QUEUE__STATUS) + QUEUE(MAIA_QUEUE__HEAD) + QUEUE(MAIA_QUEUE__TAG));
    digest(QUEUE64(MAIA_QUEUE__CURRENT) + QUEUE64(MAIA_QUEUE__ERROR_ADDRESS));
    if (has_halted) {
        QUEUE(MAIA_QUEUE__COMMAND) = MAIA_QUEUE__COMMAND__FLUSH_bm;
    }
    for (unsigned number = 0; number < AWAITED; ++number) {
        SYNC(MAIA_SYNC__COUNT(number)) = 0;
        digest(SYNC(MAIA_SYNC__COUNT(AWAITED + number)));
    }
    return has_halted;
}

int main(void) {
    uint64_t* const words = granted.areas[0];
    for (unsigned index = 0; index < sizeof granted.areas / 8; ++index) {
        words[index] = digest(index);
    }
    renew_context();
    SYNC(MAIA_SYNC__COUNT(99)) = 1;
    QUEUE64(MAIA_QUEUE__RING_BASE) = global(ring);
    QUEUE(MAIA_QUEUE__RING_ENTRIES) = RING_ENTRIES;
    unsigned halts = 0;
    for (unsigned batch = 0; batch < BATCHES; ++batch) {
        halts += run_batch();
        __sync_synchronize();
        uint64_t sum = 0;
        for (unsigned index = 0; index < sizeof granted.areas / 8; ++index) {
            sum = sum * 31 + words[index];
        }
        digest(sum);
    }
    print_hex(halts);
    print_hex(digest(0));
    return 0;
}
