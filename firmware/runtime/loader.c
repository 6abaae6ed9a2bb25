#include <maia/hal/core_control.h>
#include <maia/hal/identity.h>
#include <maia/hal/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/recovery.h>
#include <maia/runtime/wait.h>

#define DMA_TIMEOUT_US 20000U

struct maia_image maia_boot_image(void) {
    const uint64_t address = maia_sram_base(maia_self());
    const struct maia_image_header* header = (const struct maia_image_header*)address;
    return (struct maia_image){
        .address = address,
        .segments = (const struct maia_image_segment*)(header + 1),
        .segment_count = header->segment_count,
    };
}

bool maia_run_descriptor(struct maia_queue* dma, const struct maia_descriptor* descriptor) {
    struct maia_poll poll = maia_poll_for_us(DMA_TIMEOUT_US);
    struct maia_queue_fault fault;
    maia_queue_push(dma, descriptor);
    while (maia_poll_again(&poll)) {
        if (maia_queue_pending(dma) == 0) {
            return true;
        }
        maia_revive_if_hung(dma);
        if (maia_queue_halted(dma, &fault)) {
            if (fault.error != MAIA_QUEUE_ERROR_HUNG) {
                break;
            }
            maia_queue_flush(dma);
            maia_queue_push(dma, descriptor);
        }
    }
    maia_queue_flush(dma);
    return false;
}

static bool belongs(const struct maia_image_segment* segment, maia_unit_t unit, uint16_t core) {
    return segment->core == core && segment->role == maia_unit_level(unit);
}

/* The `core` of the segments that the unit is to run. */
static uint16_t program_for(const struct maia_image* image, maia_unit_t unit) {
    const uint16_t own = maia_image_core(unit);
    for (uint32_t i = 0; i < image->segment_count; ++i) {
        if (belongs(&image->segments[i], unit, own)) {
            return own;
        }
    }
    return MAIA_IMAGE_ANY_CORE;
}

static bool in_ram(uint64_t address, uint64_t size, uint64_t ram_size) {
    return address >= MAIA_RAM_BASE && address + size <= MAIA_RAM_BASE + ram_size;
}

static bool load_segment(struct maia_queue* dma, const struct maia_image* image,
                         const struct maia_image_segment* segment, maia_unit_t unit) {
    const uint64_t ram_size = maia_core_ram_size(unit);
    if (!in_ram(segment->address, segment->memory_size, ram_size) ||
        !in_ram(segment->entry, 1, ram_size)) {
        return false;
    }
    const uint64_t address = maia_unit_base(unit) + segment->address;
    const uint32_t zeros = segment->memory_size - segment->file_size;
    const struct maia_descriptor copy =
        maia_copy_descriptor(address, image->address + segment->offset, segment->file_size);
    const struct maia_descriptor fill =
        maia_fill_descriptor(address + segment->file_size, 0, zeros);
    return (segment->file_size == 0 || maia_run_descriptor(dma, &copy)) &&
           (zeros == 0 || maia_run_descriptor(dma, &fill));
}

uint64_t maia_load_program(struct maia_queue* dma, const struct maia_image* image,
                           maia_unit_t unit) {
    const uint16_t core = program_for(image, unit);
    uint64_t entry = 0;
    for (uint32_t i = 0; i < image->segment_count; ++i) {
        const struct maia_image_segment* segment = &image->segments[i];
        if (belongs(segment, unit, core)) {
            if (!load_segment(dma, image, segment, unit)) {
                /* If the tile has died, this traps, and the image is not blamed. */
                (void)maia_core_is_running(unit);
                maia_fail(MAIA_BOOT_ERROR_IMAGE_CONTENTS, unit);
            }
            entry = segment->entry;
        }
    }
    if (entry == 0) {
        maia_fail(MAIA_BOOT_ERROR_IMAGE_CONTENTS, unit);
    }
    return entry;
}

void maia_start_processor(struct maia_queue* dma, const struct maia_image* image, maia_unit_t unit,
                          uint32_t tiles) {
    maia_mailbox_prepare(unit, tiles);
    maia_core_start(unit, maia_load_program(dma, image, unit));
}
