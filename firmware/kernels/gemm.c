/*
 * A matrix product. The tiles take blocks of C in turn. A block stays in SRAM while panels of A and
 * B pass through two slots, and is written out a strip at a time while the next is worked on.
 */
#include "worker.h"

/* A block of this side needs so little of A and B for its work that HBM keeps up, even in FP4. */
#define MOST_SIDE 512U
#define LEAST_SIDE 32U
#define MOST_DEPTH 2048U

struct gemm {
    struct worker worker;
    struct maia_tensor a; /* in HBM */
    struct maia_tensor b;
    struct maia_tensor c;
    uint32_t rows; /* of a block */
    uint32_t columns;
    uint32_t depth; /* of a panel */
    uint32_t panels;
    struct maia_tensor a_slots[2];
    struct maia_tensor b_slots[2];
    struct maia_tensor blocks[2];
    struct maia_descriptor store; /* of the block before */
    uint32_t unstored_rows;
};

/* Loads a panel of A and one of B, and multiplies them. */
struct step {
    struct maia_descriptor loads[2];
    struct maia_descriptor product;
};

static uint64_t count_blocks(const struct gemm* gemm) {
    return (uint64_t)parts_in(gemm->c.shape[MAIA_ROWS], gemm->rows) *
           parts_in(gemm->c.shape[MAIA_COLUMNS], gemm->columns);
}

static bool halve_block(struct gemm* gemm) {
    uint32_t* side = gemm->rows >= gemm->columns ? &gemm->rows : &gemm->columns;
    if (*side == LEAST_SIDE) {
        return false;
    }
    *side /= 2;
    return true;
}

static bool lay_out(struct gemm* gemm) {
    struct worker* worker = &gemm->worker;
    for (unsigned slot = 0; slot < 2; ++slot) {
        gemm->a_slots[slot] = worker_take(worker, gemm->a.type, gemm->rows, gemm->depth);
        gemm->b_slots[slot] = worker_take(worker, gemm->b.type, gemm->columns, gemm->depth);
        gemm->blocks[slot] = worker_take(worker, MAIA_TYPE_F32, gemm->rows, gemm->columns);
    }
    return worker_fits(worker);
}

/* Cuts K into the fewest panels that fit, evenly. Shallow ones are not worth a large block. */
static bool choose_depth(struct gemm* gemm) {
    const uint32_t k = gemm->a.shape[MAIA_COLUMNS];
    const uint32_t runs = k == 0 ? 1 : parts_in(k, MAIA_MX_BLOCK_ELEMENTS);
    const uint32_t least_depth = least(gemm->rows, gemm->columns) / 2;
    for (uint32_t most = MOST_DEPTH; most >= least_depth && most >= MAIA_MX_BLOCK_ELEMENTS;
         most -= most / 8) {
        gemm->panels = parts_in(runs, most / MAIA_MX_BLOCK_ELEMENTS);
        gemm->depth = parts_in(runs, gemm->panels) * MAIA_MX_BLOCK_ELEMENTS;
        if (lay_out(gemm)) {
            return true;
        }
    }
    return false;
}

/* The largest blocks that keep every tile busy, and fit. */
static bool plan(struct gemm* gemm) {
    gemm->rows = gemm->columns = MOST_SIDE;
    while (count_blocks(gemm) < gemm->worker.peers && halve_block(gemm)) {
    }
    while (!choose_depth(gemm)) {
        if (!halve_block(gemm)) {
            return false;
        }
    }
    return true;
}

/* Writes out up to that many more rows of the block before. */
static void push_store(struct gemm* gemm, uint32_t most_rows) {
    struct maia_descriptor* store = &gemm->store;
    const uint32_t rows = least(gemm->unstored_rows, most_rows);
    if (rows == 0) {
        return;
    }
    store->shape[MAIA_ROWS] = rows;
    maia_push(MAIA_ENGINE_DMA, store);
    store->waits[0].amount = 0;
    store->source.address += rows * store->source.stride[MAIA_ROWS];
    store->destination.address += rows * maia_row_bytes(gemm->c.type, gemm->c.shape[MAIA_COLUMNS]);
    gemm->unstored_rows -= rows;
}

/* For the first panels of a block that starts at that row and column of C. */
static void describe_step(const struct gemm* gemm, const struct maia_tensor* block, uint32_t row,
                          uint32_t column, uint32_t depth, struct step* step) {
    const uint32_t rows = block->shape[MAIA_ROWS];
    const uint32_t columns = block->shape[MAIA_COLUMNS];
    const struct maia_tensor a = window(gemm->a_slots[0], 0, rows, 0, depth);
    const struct maia_tensor b = window(gemm->b_slots[0], 0, columns, 0, depth);
    step->loads[0] = verbatim_copy(a, window(gemm->a, row, rows, 0, depth));
    step->loads[1] = verbatim_copy(b, window(gemm->b, column, columns, 0, depth));
    step->product = maia_matmul_descriptor(*block, a, b);
}

/* To describe each step afresh would take the TCP longer than the step takes the TTU. */
static void move_step(const struct gemm* gemm, uint32_t done, struct step* step) {
    const unsigned slot = step_slot(&gemm->worker);
    step->loads[0].source.address += maia_row_bytes(gemm->a.type, done);
    step->loads[1].source.address += maia_row_bytes(gemm->b.type, done);
    step->product.source.address = step->loads[0].destination.address = gemm->a_slots[slot].address;
    step->product.second.address = step->loads[1].destination.address = gemm->b_slots[slot].address;
    if (done != 0) {
        maia_accumulate(&step->product);
    }
}

static void multiply_block(struct gemm* gemm, uint32_t row, uint32_t column,
                           struct maia_tensor room) {
    struct worker* worker = &gemm->worker;
    const uint32_t rows = least(gemm->rows, gemm->c.shape[MAIA_ROWS] - row);
    const uint32_t columns = least(gemm->columns, gemm->c.shape[MAIA_COLUMNS] - column);
    const uint32_t k = gemm->a.shape[MAIA_COLUMNS];
    const struct maia_tensor block = window(room, 0, rows, 0, columns);
    struct step first;
    uint32_t done = 0;
    do {
        const uint32_t depth = least(gemm->depth, k - done);
        if (done == 0 || depth != gemm->depth) {
            describe_step(gemm, &block, row, column, depth, &first);
        }
        struct step step = first;
        move_step(gemm, done, &step);
        step_load(worker, step.loads, 2);
        /* It waits for the TTU, so it goes behind the loads that the TTU needs next. */
        push_store(gemm, parts_in(gemm->rows, gemm->panels));
        done += depth;
        if (done == k) {
            signal_on(worker, &step.product, FINISHED);
        }
        step_use(worker, &step.product);
    } while (done < k);
    gemm->store = maia_move_descriptor(window(gemm->c, row, rows, column, columns), block);
    gemm->unstored_rows = rows;
    await_on(worker, &gemm->store, FINISHED);
}

int maia_kernel(const struct maia_launch* launch) {
    const struct maia_gemm_arguments* job = (const struct maia_gemm_arguments*)launch->arguments;
    static struct gemm gemm;
    if (!worker_open(&gemm.worker, launch, sizeof *job)) {
        return MAIA_KERNEL_BAD_ARGUMENTS;
    }
    const struct maia_gemm_part* part = &job->parts[gemm.worker.part];
    gemm.a = maia_matrix(part->a, job->a_type, part->m, job->k);
    gemm.b = maia_matrix(part->b, job->b_type, part->n, job->k);
    gemm.c = maia_matrix(part->c, job->c_type, part->m, part->n);
    if (!plan(&gemm)) {
        return MAIA_KERNEL_NO_ROOM;
    }

    worker_start(&gemm.worker);
    const uint32_t across = parts_in(part->n, gemm.columns);
    const uint64_t count = count_blocks(&gemm);
    for (uint64_t block = gemm.worker.rank; block < count; block += gemm.worker.peers) {
        multiply_block(&gemm, (uint32_t)(block / across) * gemm.rows,
                       (uint32_t)(block % across) * gemm.columns,
                       gemm.blocks[block / gemm.worker.peers % 2]);
    }
    push_store(&gemm, gemm.rows);
    worker_finish(&gemm.worker);
    return 0;
}
