/* Each tile replaces its share of a matrix's rows by their softmax. */
#include <maia/kernel.h>

#include "softmax.h"

int maia_kernel(const struct maia_launch* launch) {
    const struct softmax_arguments* job = (const struct softmax_arguments*)launch->arguments;
    const uint32_t first = job->rows * launch->index / launch->count;
    const uint32_t rows = job->rows * (launch->index + 1) / launch->count - first;
    const struct maia_tensor far = maia_slice(
        maia_matrix(job->matrix, MAIA_TYPE_F32, job->rows, job->columns), MAIA_ROWS, first, rows);
    const struct maia_tensor near =
        maia_matrix(job->scratch[launch->index], MAIA_TYPE_F32, rows, job->columns);
    const maia_handle_t loaded = maia_handle(launch->tile, job->semaphores);
    const maia_handle_t computed = maia_handle(launch->tile, job->semaphores + 1);

    struct maia_descriptor load = maia_move_descriptor(near, far);
    maia_add_semaphore(load.signals, loaded, 1);
    maia_push(MAIA_ENGINE_DMA, &load);

    struct maia_descriptor softmax = maia_softmax_descriptor(near, near, 1.0F);
    maia_add_semaphore(softmax.waits, loaded, 1);
    maia_add_semaphore(softmax.signals, computed, 1);
    maia_push(MAIA_ENGINE_TVP, &softmax);

    struct maia_descriptor store = maia_move_descriptor(far, near);
    maia_add_semaphore(store.waits, computed, 1);
    maia_push(MAIA_ENGINE_DMA, &store);
    return 0;
}
