/* The image slots of the flash, for a DCP. */
#ifndef MAIA_RUNTIME_SLOTS_H
#define MAIA_RUNTIME_SLOTS_H

#include <maia/slot.h>

/* Where a slot starts in the flash. */
uint32_t maia_slot_offset(unsigned slot);

/* The largest image that a slot holds. */
uint32_t maia_slot_capacity(void);

/* It takes a microsecond, and leaves the interrupts alone. */
struct maia_slot_header maia_slot_read_header(unsigned slot);

/* The slot that the running image came from, or MAIA_SLOTS if it came from the host. */
unsigned maia_booted_slot(void);

/* The rest sleep in maia_wait_for_source, so they come before any maia_wait_on(MAIA_IRQ_FLASH). */

void maia_slot_read_image(unsigned slot, void* image, uint32_t size);
void maia_slot_count_trial(unsigned slot, const struct maia_slot_header* header);

/*
 * Call it when all is ready. For an image from the flash it ends the slot's trials, and raises the
 * fuses' rollback counter to the image's, after which no older image boots.
 */
void maia_confirm_boot(void);

#endif
