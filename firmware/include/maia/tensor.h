/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Views of arrays in the node's memories, for building descriptors. A view is a small value that
 * owns nothing. It always has four axes, the outermost first; those that are not used have
 * length 1.
 */
#ifndef MAIA_TENSOR_H
#define MAIA_TENSOR_H

#include <maia/descriptor.h>

/* The last two axes. */
#define MAIA_ROWS 2U
#define MAIA_COLUMNS 3U

struct maia_tensor {
    uint64_t address;                     /* global: of the first element, or of its MX block */
    int64_t stride[MAIA_DESCRIPTOR_AXES]; /* in bytes; for an MX type, in elements */
    uint32_t shape[MAIA_DESCRIPTOR_AXES];
    enum maia_type type;
    uint8_t lane; /* the first element's place in its MX block */
};

/* A row-major array. Each row of an MX type starts a block. */
static inline struct maia_tensor maia_array(uint64_t address, enum maia_type type, uint32_t outer,
                                            uint32_t inner, uint32_t rows, uint32_t columns) {
    const bool is_mx = maia_type_is_mx(type);
    const int64_t element = is_mx ? 1 : (int64_t)maia_row_bytes(type, 1);
    const int64_t block = is_mx ? MAIA_MX_BLOCK_ELEMENTS : 1;
    const int64_t row = (element * columns + block - 1) / block * block;
    const struct maia_tensor tensor = {address,
                                       {row * rows * inner, row * rows, row, element},
                                       {outer, inner, rows, columns},
                                       type,
                                       0};
    return tensor;
}

static inline struct maia_tensor maia_matrix(uint64_t address, enum maia_type type, uint32_t rows,
                                             uint32_t columns) {
    return maia_array(address, type, 1, 1, rows, columns);
}

static inline struct maia_tensor maia_row(uint64_t address, enum maia_type type, uint32_t count) {
    return maia_array(address, type, 1, 1, 1, count);
}

/* Stands for an optional operand that is left out. */
static inline struct maia_tensor maia_no_tensor(void) {
    const struct maia_tensor none = {0, {0, 0, 0, 0}, {1, 1, 1, 1}, MAIA_TYPE_RAW, 0};
    return none;
}

/* The size of a row-major array of the view's shape and type. */
static inline uint64_t maia_tensor_bytes(struct maia_tensor tensor) {
    return maia_row_bytes(tensor.type, tensor.shape[MAIA_COLUMNS]) * tensor.shape[MAIA_ROWS] *
           tensor.shape[1] * tensor.shape[0];
}

/* The `count` places from `first` on, along an axis. */
static inline struct maia_tensor maia_slice(struct maia_tensor tensor, unsigned axis,
                                            uint32_t first, uint32_t count) {
    int64_t offset = tensor.stride[axis] * first;
    if (maia_type_is_mx(tensor.type)) {
        offset += tensor.lane;
        tensor.lane = (uint8_t)((uint64_t)offset % MAIA_MX_BLOCK_ELEMENTS);
        offset = (offset - tensor.lane) / MAIA_MX_BLOCK_ELEMENTS *
                 (int64_t)maia_row_bytes(tensor.type, 1);
    }
    tensor.address += (uint64_t)offset;
    tensor.shape[axis] = count;
    return tensor;
}

static inline struct maia_tensor maia_swap_axes(struct maia_tensor tensor, unsigned one,
                                                unsigned other) {
    struct maia_tensor swapped = tensor;
    swapped.shape[one] = tensor.shape[other];
    swapped.shape[other] = tensor.shape[one];
    swapped.stride[one] = tensor.stride[other];
    swapped.stride[other] = tensor.stride[one];
    return swapped;
}

static inline struct maia_tensor maia_transpose(struct maia_tensor tensor) {
    return maia_swap_axes(tensor, MAIA_ROWS, MAIA_COLUMNS);
}

/*
 * Cuts an axis into `parts` equal runs, which the unused axis `into` then counts. Cutting the
 * columns of [tokens, heads * size] into axis 1 gives [heads, tokens, size].
 */
static inline struct maia_tensor maia_split_axis(struct maia_tensor tensor, unsigned axis,
                                                 uint32_t parts, unsigned into) {
    tensor.shape[axis] /= parts;
    tensor.shape[into] = parts;
    tensor.stride[into] = tensor.stride[axis] * tensor.shape[axis];
    return tensor;
}

/*
 * Makes `operand`, one of the descriptor's, show the view in `shape`. An axis of length 1 is
 * repeated, as NumPy broadcasts it. Any other mismatch spoils the descriptor, which will then halt
 * its queue with MAIA_QUEUE_ERROR_OPERAND.
 */
static inline void maia_set_operand(struct maia_descriptor* descriptor,
                                    struct maia_operand* operand, const struct maia_tensor* tensor,
                                    const uint32_t shape[MAIA_DESCRIPTOR_AXES]) {
    const bool is_destination = operand == &descriptor->destination;
    bool fits = !is_destination || tensor->lane == 0;
    operand->address = tensor->address;
    for (unsigned axis = 0; axis < MAIA_DESCRIPTOR_AXES; ++axis) {
        const bool is_equal = tensor->shape[axis] == shape[axis];
        operand->stride[axis] = is_equal ? (uint64_t)tensor->stride[axis] : 0;
        fits = fits && (is_equal || (tensor->shape[axis] == 1 && !is_destination));
    }
    if (!fits) {
        descriptor->element_size = UINT8_MAX;
    }
    if (is_destination) {
        descriptor->destination_type = (uint8_t)tensor->type;
    } else if (operand == &descriptor->source) {
        descriptor->source_type = (uint8_t)tensor->type;
        descriptor->source_lane = tensor->lane;
    } else {
        descriptor->second_type = (uint8_t)tensor->type;
        descriptor->second_lane = tensor->lane;
    }
}

/* An operation of that shape, with no operands yet. */
static inline struct maia_descriptor maia_shaped_descriptor(
    enum maia_opcode opcode, const uint32_t shape[MAIA_DESCRIPTOR_AXES]) {
    struct maia_descriptor descriptor = maia_nop_descriptor();
    descriptor.opcode = (uint8_t)opcode;
    memcpy(descriptor.shape, shape, sizeof descriptor.shape);
    return descriptor;
}

/* For a DMA engine: copies one view to another, and converts if their types differ. */
static inline struct maia_descriptor maia_move_descriptor(struct maia_tensor to,
                                                          struct maia_tensor from) {
    struct maia_descriptor descriptor = maia_shaped_descriptor(MAIA_OPCODE_COPY, to.shape);
    maia_set_operand(&descriptor, &descriptor.destination, &to, to.shape);
    maia_set_operand(&descriptor, &descriptor.source, &from, to.shape);
    return descriptor;
}

#endif
