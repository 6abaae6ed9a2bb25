/* What the stock kernels share: a tile's place among its peers, its scratch, and double buffering.
 */
#ifndef WORKER_H
#define WORKER_H

#include <maia/kernel.h>
#include <maia/stock_kernels.h>

enum semaphore {
    LOADED,     /* a slot has been filled */
    FREED,      /* a slot has been used up */
    MULTIPLIED, /* from the TTU to the TVP */
    PROCESSED,  /* from the TVP to the TTU */
    FINISHED,   /* a result is ready for DMA */
    ARRIVED,    /* this and the next are the device's */
    RELEASED,
};

struct worker {
    const struct maia_launch* launch;
    const struct maia_workspace* workspace;
    unsigned part;
    unsigned rank; /* among the `peers` tiles that share the part */
    unsigned peers;
    uint64_t scratch_used;
    uint64_t steps;
    uint64_t start_ns;
};

static inline uint32_t least(uint64_t one, uint64_t other) {
    return (uint32_t)(one < other ? one : other);
}

static inline uint32_t parts_in(uint32_t whole, uint32_t part) {
    return (uint32_t)(((uint64_t)whole + part - 1) / part);
}

/* f32, bf16 or f16. */
bool is_activation_type(uint32_t type);

/* False unless the launch has `size` bytes of arguments, which start with a sound workspace. */
bool worker_open(struct worker* worker, const struct maia_launch* launch, size_t size);

/* Around the work. The second waits for it. */
void worker_start(struct worker* worker);
void worker_finish(struct worker* worker);

/* Takes the next part of the scratch, without asking whether it is there. */
struct maia_tensor worker_take(struct worker* worker, enum maia_type type, uint32_t rows,
                               uint32_t columns);

/* Whether all that has been taken is there. If not, all of it is given back. */
bool worker_fits(struct worker* worker);

void await_on(const struct worker* worker, struct maia_descriptor* descriptor, enum semaphore name);
void signal_on(const struct worker* worker, struct maia_descriptor* descriptor,
               enum semaphore name);

/* The view of a matrix that starts there. */
static inline struct maia_tensor window(struct maia_tensor matrix, uint32_t row, uint32_t rows,
                                        uint32_t column, uint32_t columns) {
    return maia_slice(maia_slice(matrix, MAIA_ROWS, row, rows), MAIA_COLUMNS, column, columns);
}

/* A copy between views of one type whose rows start blocks. It moves MX blocks as they are. */
struct maia_descriptor verbatim_copy(struct maia_tensor to, struct maia_tensor from);

/*
 * Double buffering. A step fills one of two slots by DMA while the TTU uses up the other. Give it
 * its loads, and then mark the first and the last of the TTU's descriptors that read the slot.
 */
static inline unsigned step_slot(const struct worker* worker) {
    return worker->steps % 2;
}

void step_load(const struct worker* worker, struct maia_descriptor* loads, unsigned count);
void step_begin_use(const struct worker* worker, struct maia_descriptor* first);
void step_end_use(struct worker* worker, struct maia_descriptor* last);

/* For a step that has one such descriptor: marks and pushes it. */
void step_use(struct worker* worker, struct maia_descriptor* only);

#endif
