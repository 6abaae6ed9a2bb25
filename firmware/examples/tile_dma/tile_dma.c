/*
 * A TCP image that drives its tile's DMA engine and semaphores from C, and then serves the host's
 * jobs as the stock one does: maia-vp boot --firmware xpu0.cluster1.tile7.tcp=tile_dma.elf
 */
#include <maia/hal/identity.h>
#include <maia/hal/queue.h>
#include <maia/hal/sync.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/service.h>
#include <maia/runtime/wait.h>
#include <stdio.h>

#define ROWS 3U
#define COLUMNS 4U
#define RING_ENTRIES 4U
#define THRESHOLD 0U
#define TIMEOUT_US 1000U

enum semaphore { FILLED, FINISHED };

static uint32_t matrix[ROWS][COLUMNS];
static uint32_t transposed[COLUMNS][ROWS];

/* Copies `matrix` to `destination`, reading down its columns. */
static struct maia_descriptor transposition(uint64_t destination) {
    struct maia_descriptor copy = maia_copy_descriptor(destination, maia_global_address(matrix), 0);
    copy.element_size = sizeof matrix[0][0];
    copy.shape[2] = COLUMNS;
    copy.shape[3] = ROWS;
    copy.source.stride[2] = sizeof matrix[0][0];
    copy.source.stride[3] = sizeof matrix[0];
    copy.destination.stride[2] = sizeof transposed[0];
    copy.destination.stride[3] = sizeof transposed[0][0];
    return copy;
}

/* Sleeps until the semaphore has been signalled, and takes the signal. */
static bool await_signal(maia_handle_t semaphore) {
    maia_threshold_enable(THRESHOLD, semaphore, 1);
    maia_wait_on(MAIA_IRQ_SYNC);
    maia_wait_for_events(maia_clint_after_us(TIMEOUT_US));
    maia_threshold_disable(maia_self(), THRESHOLD);
    return maia_semaphore_try_take(semaphore);
}

static void transpose_through_sram(void) {
    static struct maia_descriptor ring[RING_ENTRIES];
    const maia_unit_t self = maia_self();
    const uint64_t sram = maia_sram_base(self);
    struct maia_queue dma;
    maia_queue_open(&dma, maia_dma_queue(self), ring, RING_ENTRIES);

    struct maia_descriptor steps[] = {
        transposition(sram),
        maia_copy_descriptor(maia_global_address(transposed), sram, sizeof transposed),
        maia_fill_descriptor(sram, 0, sizeof transposed), /* the host expects to find zeros */
    };
    maia_add_semaphore(steps[0].waits, maia_handle(self, FILLED), 1);
    maia_add_semaphore(steps[2].signals, maia_handle(self, FINISHED), 1);
    for (unsigned i = 0; i < sizeof steps / sizeof *steps; ++i) {
        maia_queue_push(&dma, &steps[i]);
    }

    /* The engine has its work already, and holds it until the data is there. */
    for (unsigned i = 0; i < ROWS * COLUMNS; ++i) {
        matrix[i / COLUMNS][i % COLUMNS] = i;
    }
    maia_semaphore_signal(maia_handle(self, FILLED), 1);
    if (!await_signal(maia_handle(self, FINISHED))) {
        maia_fail(MAIA_BOOT_ERROR_CHECK_IN, self);
    }
}

int main(void) {
    transpose_through_sram();
    printf("transposed:");
    for (unsigned i = 0; i < ROWS * COLUMNS; ++i) {
        printf(" %u", (unsigned)transposed[i / ROWS][i % ROWS]);
    }
    printf("\n");

    static struct maia_service service;
    maia_service_open(&service);
    maia_service_run(&service);
}
