/* The flash controller. A command's end raises MAIA_IRQ_FLASH, until maia_flash_is_idle sees it. */
#ifndef MAIA_HAL_FLASH_H
#define MAIA_HAL_FLASH_H

#include <maia/address.h>

uint32_t maia_flash_size(void);
bool maia_flash_has_recovery_strap(void);

bool maia_flash_is_idle(void);

/* Each starts a command on an idle controller. `size` is at most a page. */
void maia_flash_start_read(uint32_t offset, uint32_t size);
void maia_flash_start_program(uint32_t offset, const void* data, uint32_t size);
void maia_flash_start_erase(uint32_t sector_offset);

/* Once a read has ended. */
void maia_flash_take(void* data, uint32_t size);

#endif
