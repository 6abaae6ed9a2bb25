/* Loads the programs of a firmware image into their processors' RAM, by DMA. */
#ifndef MAIA_RUNTIME_LOADER_H
#define MAIA_RUNTIME_LOADER_H

#include <maia/hal/queue.h>
#include <maia/image.h>

/* An image in the boot SRAM whose table the ROM has checked. */
struct maia_image {
    uint64_t address;
    const struct maia_image_segment* segments;
    uint32_t segment_count;
};

/* For a DCP, which can read the table where it lies. */
struct maia_image maia_boot_image(void);

/*
 * Runs one descriptor on an idle queue, and runs it again if the engine hangs half way. Returns
 * false, the queue flushed, if it halts or takes too long.
 */
bool maia_run_descriptor(struct maia_queue* dma, const struct maia_descriptor* descriptor);

/*
 * Loads the unit's own program, or else that of its role, and returns the entry point.
 * Fails the boot if there is none, or if it does not fit.
 */
uint64_t maia_load_program(struct maia_queue* dma, const struct maia_image* image,
                           maia_unit_t unit);

/* Readies the unit's mailbox, loads its program and starts it. `tiles` is for a CCP. */
void maia_start_processor(struct maia_queue* dma, const struct maia_image* image, maia_unit_t unit,
                          uint32_t tiles);

#endif
