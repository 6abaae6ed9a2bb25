/* The two places that the ROM takes an image from. Either leaves it, checked, in the boot SRAM. */
#ifndef MAIA_ROM_H
#define MAIA_ROM_H

#include <maia/hal/queue.h>
#include <maia/regs/host_interface.h>

/* main.c: judges the `size` bytes at the start of the boot SRAM. */
enum maia_boot_error check_boot_image(uint32_t size);

/* from_flash.c: returns the slot that it took, or the host if none will do. */
enum maia_boot_source take_image_from_flash(void);

/* from_host.c: the last resort, so a refusal fails the boot. */
void take_image_from_host(struct maia_queue* dma);

#endif
