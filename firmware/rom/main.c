/*
 * The DCP's boot ROM: takes an image from the host, checks it, and runs its DCP program.
 * The image stays in the boot SRAM, where the DCP and the CCPs find the other programs.
 */
#include <maia/hal/device_control.h>
#include <maia/hal/hart.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/hal/plic.h>
#include <maia/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/wait.h>
#include <string.h>

#include "sha256.h"

static void require(bool condition, enum maia_boot_error error) {
    if (!condition) {
        maia_fail(error, 0);
    }
}

/* The one wait without a bound: the host may take as long as it likes. */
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

static bool is_sound(const struct maia_image_segment* segment, uint32_t image_size) {
    return segment->role <= MAIA_LEVEL_TILE && segment->file_size <= segment->memory_size &&
           (uint64_t)segment->offset + segment->file_size <= image_size;
}

static void check_image(const struct maia_image* image, uint32_t offered) {
    const struct maia_image_header* header = (const struct maia_image_header*)image->address;
    require(header->magic == MAIA_IMAGE_MAGIC, MAIA_BOOT_ERROR_IMAGE_HEADER);
    require(header->version == MAIA_IMAGE_VERSION, MAIA_BOOT_ERROR_IMAGE_VERSION);
    require(header->size >= sizeof *header &&
                (uint64_t)header->size + header->signature_size == offered,
            MAIA_BOOT_ERROR_IMAGE_SIZE);

    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256((const uint8_t*)header + MAIA_IMAGE_HASHED_FROM, header->size - MAIA_IMAGE_HASHED_FROM,
           digest);
    require(memcmp(digest, header->sha256, sizeof digest) == 0, MAIA_BOOT_ERROR_IMAGE_HASH);

    require(header->reserved == 0 && image->segment_count <= MAIA_IMAGE_MAX_SEGMENTS &&
                sizeof *header + image->segment_count * sizeof *image->segments <= header->size,
            MAIA_BOOT_ERROR_IMAGE_HEADER);
    for (uint32_t i = 0; i < image->segment_count; ++i) {
        require(is_sound(&image->segments[i], header->size), MAIA_BOOT_ERROR_IMAGE_HEADER);
    }
}

/* Interrupts are as a reset leaves them. `mtvec` stays ours, to report a program's early traps. */
static _Noreturn void enter(uint64_t entry) {
    MAIA_CSR_WRITE(mie, 0);
    maia_clint_set_alarm(MAIA_NEVER);
    maia_plic_set_threshold(0);
    maia_host_set_stage(MAIA_BOOT_STAGE_FIRMWARE);
    maia_fence_i();
    ((void (*)(uint64_t a0, uint64_t a1))entry)(0, 0);
    maia_halt();
}

int main(void) {
    await_image();
    maia_host_set_stage(MAIA_BOOT_STAGE_CHECKING_IMAGE);

    /* No engine can reach the ROM's RAM, and the DCP's is about to be overwritten. */
    const maia_unit_t self = maia_self();
    const uint64_t ring = maia_unit_base(self) + MAIA_MAILBOX_OFFSET + MAIA_MAILBOX_SCRATCH;
    struct maia_queue dma;
    maia_queue_open(&dma, maia_dma_queue(maia_io_unit(maia_self_xpu(), 0)),
                    (struct maia_descriptor*)ring, 1);

    const uint32_t offered = fetch_image(&dma);
    const struct maia_image image = maia_boot_image();
    check_image(&image, offered);
    enter(maia_load_program(&dma, &image, self));
}
