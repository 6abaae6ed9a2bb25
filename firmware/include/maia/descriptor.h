/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Builds descriptors, in firmware and in applications alike. Each `maia_*_descriptor` describes one
 * dense row; the functions that take a descriptor add to that. For any other layout, set `shape`
 * and the strides.
 */
#ifndef MAIA_DESCRIPTOR_H
#define MAIA_DESCRIPTOR_H

#include <maia/address.h>
#include <maia/regs/descriptor.h>
#include <string.h>

#define MAIA_DESCRIPTOR_AXES 4U
#define MAIA_DESCRIPTOR_SEMAPHORES 3U
#define MAIA_MX_BLOCK_ELEMENTS 32U

static inline bool maia_type_is_mx(enum maia_type type) {
    return type == MAIA_TYPE_MXFP8 || type == MAIA_TYPE_MXFP6 || type == MAIA_TYPE_MXFP4;
}

/* The bytes that a dense row of `count` elements takes. A RAW element counts as one. */
static inline uint64_t maia_row_bytes(enum maia_type type, uint64_t count) {
    const uint64_t blocks = (count + MAIA_MX_BLOCK_ELEMENTS - 1) / MAIA_MX_BLOCK_ELEMENTS;
    switch (type) {
        case MAIA_TYPE_MXFP8: return blocks * (1 + MAIA_MX_BLOCK_ELEMENTS);
        case MAIA_TYPE_MXFP6: return blocks * (1 + MAIA_MX_BLOCK_ELEMENTS * 6 / 8);
        case MAIA_TYPE_MXFP4: return blocks * (1 + MAIA_MX_BLOCK_ELEMENTS * 4 / 8);
        case MAIA_TYPE_U32:
        case MAIA_TYPE_I32:
        case MAIA_TYPE_F32: return count * 4;
        case MAIA_TYPE_U16:
        case MAIA_TYPE_I16:
        case MAIA_TYPE_F16:
        case MAIA_TYPE_BF16: return count * 2;
        default: return count;
    }
}

/* Gives `operand`, which is of that type, the strides of a row-major array of the shape. */
static inline void maia_make_dense(const struct maia_descriptor* descriptor,
                                   struct maia_operand* operand, enum maia_type type) {
    const uint64_t block = maia_type_is_mx(type) ? MAIA_MX_BLOCK_ELEMENTS : 1;
    uint64_t stride = type == MAIA_TYPE_RAW   ? descriptor->element_size
                      : maia_type_is_mx(type) ? 1
                                              : maia_row_bytes(type, 1);
    for (unsigned axis = MAIA_DESCRIPTOR_AXES; axis-- > 0;) {
        operand->stride[axis] = stride;
        stride = (stride * descriptor->shape[axis] + block - 1) / block * block;
    }
}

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

/* Copies `count` elements, and rounds them to nearest even if the types differ. */
static inline struct maia_descriptor maia_convert_descriptor(uint64_t destination,
                                                             enum maia_type destination_type,
                                                             uint64_t source,
                                                             enum maia_type source_type,
                                                             uint32_t count) {
    struct maia_descriptor descriptor = maia_copy_descriptor(destination, source, count);
    descriptor.element_size = 0;
    descriptor.destination_type = (uint8_t)destination_type;
    descriptor.source_type = (uint8_t)source_type;
    maia_make_dense(&descriptor, &descriptor.destination, destination_type);
    maia_make_dense(&descriptor, &descriptor.source, source_type);
    return descriptor;
}

/* Adds `count` elements, from anywhere, to a destination in the engine's own XPU. */
static inline struct maia_descriptor maia_add_descriptor(uint64_t destination, uint64_t source,
                                                         enum maia_type type, uint32_t count) {
    struct maia_descriptor descriptor =
        maia_convert_descriptor(destination, type, source, type, count);
    descriptor.mode = MAIA_DESCRIPTOR__MODE__ADD_bm;
    return descriptor;
}

static inline void maia_round_stochastically(struct maia_descriptor* descriptor, uint32_t seed) {
    descriptor->mode |= MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm;
    descriptor->seed = seed;
}

/* Makes one row into `rows` that follow each other at both ends, along axis 2. */
static inline void maia_set_rows(struct maia_descriptor* descriptor, uint32_t rows) {
    descriptor->shape[2] = rows;
    maia_make_dense(descriptor, &descriptor->destination,
                    (enum maia_type)descriptor->destination_type);
    maia_make_dense(descriptor, &descriptor->source, (enum maia_type)descriptor->source_type);
}

/*
 * Makes the copy of one row into a gather: row N of the destination is the row of the source that
 * the Nth of the `count` 32-bit numbers at `indices` names. The source has `limit` rows.
 */
static inline void maia_gather_rows(struct maia_descriptor* descriptor, uint64_t indices,
                                    uint32_t count, uint32_t limit) {
    maia_set_rows(descriptor, count);
    descriptor->opcode = MAIA_OPCODE_GATHER;
    descriptor->index_axis = 2;
    descriptor->index_address = indices;
    descriptor->index_stride = sizeof(uint32_t);
    descriptor->index_limit = limit;
}

/* The other way round: the indices name rows of the destination, which has `limit`. */
static inline void maia_scatter_rows(struct maia_descriptor* descriptor, uint64_t indices,
                                     uint32_t count, uint32_t limit) {
    maia_gather_rows(descriptor, indices, count, limit);
    descriptor->opcode = MAIA_OPCODE_SCATTER;
}

/* Surrounds the source with `pattern` along an axis, for a dense destination. Call it last. */
static inline void maia_pad(struct maia_descriptor* descriptor, unsigned axis, uint16_t before,
                            uint16_t after) {
    descriptor->pad_before[axis] = before;
    descriptor->pad_after[axis] = after;
    descriptor->shape[axis] += (uint32_t)before + after;
    maia_make_dense(descriptor, &descriptor->destination,
                    (enum maia_type)descriptor->destination_type);
}

/*
 * Writes at the destination's offset in each of these clusters or HBM regions, and in each of these
 * tiles: a bit each. 0 stands for the one that the destination's address names.
 */
static inline void maia_multicast(struct maia_descriptor* descriptor, uint16_t clusters,
                                  uint32_t tiles) {
    descriptor->multicast_clusters = clusters;
    descriptor->multicast_tiles = tiles;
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
