#include <maia/hal/flash.h>
#include <maia/hal/fuses.h>
#include <maia/hal/host_interface.h>
#include <maia/mmio.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/slots.h>
#include <maia/runtime/wait.h>

#define FUSE_POLL_US 10U

uint32_t maia_slot_offset(unsigned slot) {
    return maia_flash_size() / MAIA_SLOTS * slot;
}

uint32_t maia_slot_capacity(void) {
    return maia_flash_size() / MAIA_SLOTS - MAIA_SLOT_IMAGE_OFFSET;
}

struct maia_slot_header maia_slot_read_header(unsigned slot) {
    struct maia_slot_header header;
    maia_flash_start_read(maia_slot_offset(slot), sizeof header);
    while (!maia_flash_is_idle()) {
    }
    maia_flash_take(&header, sizeof header);
    return header;
}

unsigned maia_booted_slot(void) {
    const uint32_t source = maia_read32(maia_host_registers() + MAIA_HOST_INTERFACE__BOOT_SOURCE);
    return source == MAIA_BOOT_SOURCE_HOST ? MAIA_SLOTS : source - MAIA_BOOT_SOURCE_SLOT0;
}

static void await_flash(void) {
    while (!maia_flash_is_idle()) {
        maia_wait_for_source(MAIA_IRQ_FLASH);
    }
}

void maia_slot_read_image(unsigned slot, void* image, uint32_t size) {
    const uint32_t start = maia_slot_offset(slot) + MAIA_SLOT_IMAGE_OFFSET;
    for (uint32_t done = 0; done < size; done += MAIA_FLASH_PAGE_SIZE) {
        const uint32_t piece =
            size - done < MAIA_FLASH_PAGE_SIZE ? size - done : MAIA_FLASH_PAGE_SIZE;
        maia_flash_start_read(start + done, piece);
        await_flash();
        maia_flash_take((uint8_t*)image + done, piece);
    }
}

static void program_word(unsigned slot, uint32_t offset, uint32_t word) {
    maia_flash_start_program(maia_slot_offset(slot) + offset, &word, sizeof word);
    await_flash();
}

void maia_slot_count_trial(unsigned slot, const struct maia_slot_header* header) {
    program_word(slot, offsetof(struct maia_slot_header, trials),
                 header->trials & (header->trials - 1));
}

/* The slot first: once the counter has moved, it may be the only image that boots. */
void maia_confirm_boot(void) {
    const unsigned slot = maia_booted_slot();
    if (slot >= MAIA_SLOTS) {
        return;
    }
    if (maia_slot_read_header(slot).confirmed != 0) {
        program_word(slot, offsetof(struct maia_slot_header, confirmed), 0);
    }
    const struct maia_image_header* image =
        (const struct maia_image_header*)maia_boot_image().address;
    while (maia_fuses_start_raising_counter(image->rollback_counter)) {
        while (maia_fuses_are_busy()) {
            maia_sleep_us(FUSE_POLL_US);
        }
    }
}
