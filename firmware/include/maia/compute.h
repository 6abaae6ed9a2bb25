/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Builds descriptors for a tile's tensor unit (TTU) and vector processor (TVP), in kernels and in
 * applications alike. Every operand lies in that tile's SRAM, and may have any strides. Inputs are
 * broadcast along their axes of length 1. Arithmetic is in f32, whatever the operands' types.
 */
#ifndef MAIA_COMPUTE_H
#define MAIA_COMPUTE_H

#include <maia/tensor.h>

/* The longest axis that a matrix product sums over. */
#define MAIA_TTU_MAX_K (1U << 20)

/* The longest row that the TVP takes in an operation on whole rows. */
#define MAIA_TVP_MAX_ROW (1U << 20)

static inline maia_handle_t maia_ttu_queue(maia_unit_t tile) {
    return maia_handle(tile, MAIA_ENGINE_TTU);
}

static inline maia_handle_t maia_tvp_queue(maia_unit_t tile) {
    return maia_handle(tile, MAIA_ENGINE_TVP);
}

/* Makes an operation add its result to the destination. */
static inline void maia_accumulate(struct maia_descriptor* descriptor) {
    descriptor->mode |= MAIA_DESCRIPTOR__MODE__ADD_bm;
}

/*
 * TTU: c[M, N], in f32, is a[M, K] times b[N, K] transposed. The first two axes are batches. `a`
 * and `b` may be of any two floating-point types, and the slower type sets the rate.
 */
static inline struct maia_descriptor maia_matmul_descriptor(struct maia_tensor c,
                                                            struct maia_tensor a,
                                                            struct maia_tensor b) {
    const uint32_t depth = a.shape[MAIA_COLUMNS];
    const uint32_t a_shape[] = {c.shape[0], c.shape[1], c.shape[MAIA_ROWS], depth};
    const uint32_t b_shape[] = {c.shape[0], c.shape[1], c.shape[MAIA_COLUMNS], depth};
    struct maia_descriptor descriptor = maia_shaped_descriptor(MAIA_OPCODE_MATMUL, c.shape);
    descriptor.index_limit = depth;
    maia_set_operand(&descriptor, &descriptor.destination, &c, c.shape);
    maia_set_operand(&descriptor, &descriptor.source, &a, a_shape);
    maia_set_operand(&descriptor, &descriptor.second, &b, b_shape);
    return descriptor;
}

/* All that follow are for the TVP. `to` may be the very same view as an input. */

/* CONVERT, EXP, RECIPROCAL, RSQRT or SILU. */
static inline struct maia_descriptor maia_unary_descriptor(enum maia_opcode opcode,
                                                           struct maia_tensor to,
                                                           struct maia_tensor from) {
    struct maia_descriptor descriptor = maia_move_descriptor(to, from);
    descriptor.opcode = (uint8_t)opcode;
    return descriptor;
}

/* ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM or MINIMUM; or SILU, which gives silu(a) * b. */
static inline struct maia_descriptor maia_binary_descriptor(enum maia_opcode opcode,
                                                            struct maia_tensor to,
                                                            struct maia_tensor a,
                                                            struct maia_tensor b) {
    struct maia_descriptor descriptor = maia_unary_descriptor(opcode, to, a);
    maia_set_operand(&descriptor, &descriptor.second, &b, to.shape);
    return descriptor;
}

static inline void maia_set_constant(struct maia_descriptor* descriptor, float constant) {
    uint32_t bits = 0;
    memcpy(&bits, &constant, sizeof bits);
    descriptor->pattern = bits;
}

/* ADD to MINIMUM, with a constant for `b`. */
static inline struct maia_descriptor maia_scalar_descriptor(enum maia_opcode opcode,
                                                            struct maia_tensor to,
                                                            struct maia_tensor a, float b) {
    struct maia_descriptor descriptor = maia_unary_descriptor(opcode, to, a);
    maia_set_constant(&descriptor, b);
    return descriptor;
}

/* SUM, MAX or MIN of each row. `to` has one column. */
static inline struct maia_descriptor maia_reduce_descriptor(enum maia_opcode opcode,
                                                            struct maia_tensor to,
                                                            struct maia_tensor from) {
    const uint32_t columns = opcode == MAIA_OPCODE_TOP_K ? to.shape[MAIA_COLUMNS] : 1;
    const uint32_t to_shape[] = {from.shape[0], from.shape[1], from.shape[MAIA_ROWS], columns};
    struct maia_descriptor descriptor = maia_shaped_descriptor(opcode, from.shape);
    maia_set_operand(&descriptor, &descriptor.destination, &to, to_shape);
    maia_set_operand(&descriptor, &descriptor.source, &from, from.shape);
    return descriptor;
}

/*
 * The greatest of each row, as many as `values` has columns, in falling order; and their places, in
 * u32. Of equal values the first comes first.
 */
static inline struct maia_descriptor maia_top_k_descriptor(struct maia_tensor values,
                                                           struct maia_tensor places,
                                                           struct maia_tensor from) {
    struct maia_descriptor descriptor = maia_reduce_descriptor(MAIA_OPCODE_TOP_K, values, from);
    descriptor.index_limit = values.shape[MAIA_COLUMNS];
    maia_set_operand(&descriptor, &descriptor.second, &places, values.shape);
    return descriptor;
}

/* The softmax of each row of `from` times `scale`. */
static inline struct maia_descriptor maia_softmax_descriptor(struct maia_tensor to,
                                                             struct maia_tensor from, float scale) {
    return maia_scalar_descriptor(MAIA_OPCODE_SOFTMAX, to, from, scale);
}

/*
 * Makes a softmax take only the start of each row, and give zeros for the rest. `lengths` is one
 * column of u32. It is read as the operation runs, so one list can serve a growing sequence.
 */
static inline void maia_mask_lengths(struct maia_descriptor* softmax, struct maia_tensor lengths) {
    const uint32_t shape[] = {softmax->shape[0], softmax->shape[1], softmax->shape[MAIA_ROWS], 1};
    maia_set_operand(softmax, &softmax->second, &lengths, shape);
}

/* The last row of each matrix keeps its length, the one before it takes one less, and so on. */
static inline void maia_mask_causally(struct maia_descriptor* softmax) {
    softmax->mode |= MAIA_DESCRIPTOR__MODE__CAUSAL_bm;
}

/* x / sqrt(mean(x * x) + epsilon) * weights, for each row x. `weights` may be maia_no_tensor(). */
static inline struct maia_descriptor maia_rms_norm_descriptor(struct maia_tensor to,
                                                              struct maia_tensor from,
                                                              struct maia_tensor weights,
                                                              float epsilon) {
    struct maia_descriptor descriptor =
        maia_binary_descriptor(MAIA_OPCODE_RMS_NORM, to, from, weights);
    maia_set_constant(&descriptor, epsilon);
    return descriptor;
}

/*
 * The rotary embedding of Hugging Face's Llama. A row is one head, whose element i pairs with
 * element i + half. A row of `angles` holds half a row of cosines, and then their sines.
 */
static inline struct maia_descriptor maia_rope_descriptor(struct maia_tensor to,
                                                          struct maia_tensor from,
                                                          struct maia_tensor angles) {
    return maia_binary_descriptor(MAIA_OPCODE_ROPE, to, from, angles);
}

#endif
