/* Asks the host for an image, and fetches it by DMA. */
#include <maia/hal/device_control.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/wait.h>

#include "rom.h"

static void require(bool condition, enum maia_boot_error error) {
    if (!condition) {
        maia_fail(error, 0);
    }
}

/* The host may take as long as it likes. */
static void await_image(void) {
    maia_host_enable_interrupts(MAIA_HOST_INTERFACE__INTR_STATE__IMAGE_bm);
    maia_host_set_stage(MAIA_BOOT_STAGE_AWAITING_IMAGE);
    maia_host_notify(MAIA_VECTOR_STATUS);
    while (!(maia_host_take_events() & MAIA_HOST_INTERFACE__INTR_STATE__IMAGE_bm)) {
        maia_wait_for_source(MAIA_IRQ_HOST);
    }
    maia_host_enable_interrupts(0);
}

/* Returns the number of bytes that the host offered. */
static uint32_t fetch_image(struct maia_queue* dma) {
    const uint64_t source = maia_read64(maia_host_registers() + MAIA_HOST_INTERFACE__IMAGE_ADDRESS);
    const uint32_t size = maia_read32(maia_host_registers() + MAIA_HOST_INTERFACE__IMAGE_SIZE);
    require(size >= sizeof(struct maia_image_header) && size <= maia_device_boot_sram_size(),
            MAIA_BOOT_ERROR_IMAGE_SIZE);
    const struct maia_descriptor copy =
        maia_copy_descriptor(maia_sram_base(maia_self()), MAIA_HOST_BASE + source, size);
    require(source < MAIA_HOST_SIZE && maia_run_descriptor(dma, &copy),
            MAIA_BOOT_ERROR_IMAGE_TRANSFER);
    return size;
}

void take_image_from_host(struct maia_queue* dma) {
    await_image();
    maia_host_set_stage(MAIA_BOOT_STAGE_CHECKING_IMAGE);
    const enum maia_boot_error verdict = check_boot_image(fetch_image(dma));
    require(verdict == MAIA_BOOT_ERROR_NONE, verdict);
}
