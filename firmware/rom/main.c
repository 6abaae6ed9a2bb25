/*
 * The DCP's boot ROM: takes an image from the flash or else from the host, checks it, and runs its
 * DCP program. The image stays in the boot SRAM, where the DCP and the CCPs find the other
 * programs.
 */
#include <maia/hal/hart.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/hal/plic.h>
#include <maia/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/image_check.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/wait.h>

#include "rom.h"

enum maia_boot_error check_boot_image(uint32_t size) {
    struct maia_image_check check = {
        .image = (const struct maia_image_header*)maia_sram_base(maia_self()),
        .size = size,
    };
    while (!maia_image_check_step(&check)) {
        maia_wait_for_source(MAIA_IRQ_CRYPTO);
    }
    return check.verdict;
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

/* A boot from the flash would tell the host nothing until it is over. */
static void announce_reset(void) {
    if (maia_read32(maia_host_registers() + MAIA_HOST_INTERFACE__RESET_COUNT) != 0) {
        maia_host_notify(MAIA_VECTOR_STATUS);
    }
}

int main(void) {
    announce_reset();

    /* No engine can reach the ROM's RAM, and the DCP's is about to be overwritten. */
    const maia_unit_t self = maia_self();
    const uint64_t ring = maia_unit_base(self) + MAIA_MAILBOX_OFFSET + MAIA_MAILBOX_SCRATCH;
    struct maia_queue dma;
    maia_queue_open(&dma, maia_dma_queue(maia_io_unit(maia_self_xpu(), 0)),
                    (struct maia_descriptor*)ring, 1);

    const enum maia_boot_source source = take_image_from_flash();
    if (source == MAIA_BOOT_SOURCE_HOST) {
        take_image_from_host(&dma);
    }
    maia_write32(maia_host_registers() + MAIA_HOST_INTERFACE__BOOT_SOURCE, source);

    const struct maia_image image = maia_boot_image();
    enter(maia_load_program(&dma, &image, self));
}
