/* Decides whether this part may run an image: its form, its hash, its signature and its age. */
#ifndef MAIA_RUNTIME_IMAGE_CHECK_H
#define MAIA_RUNTIME_IMAGE_CHECK_H

#include <maia/image.h>
#include <maia/regs/host_interface.h>

/* Fill in the first two members, and leave the rest zero. */
struct maia_image_check {
    const struct maia_image_header* image; /* where the crypto block can read it */
    uint32_t size;                         /* with the signature */
    unsigned step;
    enum maia_boot_error verdict;
};

/* It never waits. Returns true when `verdict` stands; until then, call it at MAIA_IRQ_CRYPTO. */
bool maia_image_check_step(struct maia_image_check* check);

#endif
