/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Builds descriptors, in firmware and in applications alike. For more axes, start from a copy or a
 * fill and set `element_size`, `shape` and the strides.
 */
#ifndef MAIA_DESCRIPTOR_H
#define MAIA_DESCRIPTOR_H

#include <maia/address.h>
#include <maia/regs/descriptor.h>
#include <string.h>

#define MAIA_DESCRIPTOR_AXES 4U
#define MAIA_DESCRIPTOR_SEMAPHORES 3U

/* Does nothing but its waits and signals. */
static inline struct maia_descriptor maia_nop_descriptor(void) {
    struct maia_descriptor descriptor;
    memset(&descriptor, 0, sizeof descriptor);
    descriptor.opcode = MAIA_OPCODE_NOP;
    return descriptor;
}

static inline struct maia_descriptor maia_fill_descriptor(uint64_t destination, uint8_t value,
                                                          uint32_t bytes) {
    struct maia_descriptor descriptor = maia_nop_descriptor();
    descriptor.opcode = MAIA_OPCODE_FILL;
    descriptor.element_size = 1;
    descriptor.shape[0] = descriptor.shape[1] = descriptor.shape[2] = 1;
    descriptor.shape[3] = bytes;
    descriptor.destination.address = destination;
    descriptor.destination.stride[3] = 1;
    descriptor.pattern = value;
    return descriptor;
}

static inline struct maia_descriptor maia_copy_descriptor(uint64_t destination, uint64_t source,
                                                          uint32_t bytes) {
    struct maia_descriptor descriptor = maia_fill_descriptor(destination, 0, bytes);
    descriptor.opcode = MAIA_OPCODE_COPY;
    descriptor.source.address = source;
    descriptor.source.stride[3] = 1;
    return descriptor;
}

/* Runs the `count` descriptors at the global address `list`, `times` times over. */
static inline struct maia_descriptor maia_chain_descriptor(uint64_t list, uint32_t count,
                                                           uint32_t times) {
    struct maia_descriptor descriptor = maia_nop_descriptor();
    descriptor.opcode = MAIA_OPCODE_CHAIN;
    descriptor.source.address = list;
    descriptor.shape[0] = count;
    descriptor.shape[1] = times;
    return descriptor;
}

/* `slots` is a descriptor's `waits` or `signals`. Returns false if all three are taken. */
static inline bool maia_add_semaphore(struct maia_semaphore_use slots[MAIA_DESCRIPTOR_SEMAPHORES],
                                      maia_handle_t semaphore, uint32_t amount) {
    for (unsigned slot = 0; slot < MAIA_DESCRIPTOR_SEMAPHORES; ++slot) {
        if (slots[slot].amount == 0) {
            slots[slot].semaphore = semaphore;
            slots[slot].amount = amount;
            return true;
        }
    }
    return false;
}

/* The handle of the DMA queue of a device, cluster or tile. */
static inline maia_handle_t maia_dma_queue(maia_unit_t unit) {
    return maia_handle(unit, MAIA_ENGINE_DMA);
}

/* The global address of the SRAM of a tile, cluster or I/O die, or of a device's boot SRAM. */
static inline uint64_t maia_sram_base(maia_unit_t unit) {
    return maia_unit_base(unit) + MAIA_SRAM_OFFSET;
}

#endif
