/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * How firmware images lie in the flash. Each half of it is a slot: a header in the first page, and
 * the image from the second on. docs/protocols.md gives the rules.
 */
#ifndef MAIA_SLOT_H
#define MAIA_SLOT_H

#include <maia/address.h>
#include <stdbool.h>
#include <stdint.h>

#define MAIA_SLOTS 2U
#define MAIA_SLOT_MAGIC 0x31544c53U /* "SLT1" */
#define MAIA_SLOT_IMAGE_OFFSET MAIA_FLASH_PAGE_SIZE
#define MAIA_SLOT_ERASED 0xffffffffU

/* How often the ROM starts an image that has never become ready. */
#define MAIA_SLOT_TRIALS 3U

struct maia_slot_label {
    uint32_t magic;
    uint32_t size;     /* of the image, with its signature */
    uint32_t sequence; /* one more than the other slot's, when this one was written */
};

/* The members are programmed one after the other, with no erase between. */
struct maia_slot_header {
    struct maia_slot_label label;  /* before the image */
    struct maia_slot_label commit; /* after it: the label with every bit inverted */
    uint32_t trials;               /* the ROM clears a bit for each start before `confirmed` */
    uint32_t confirmed;            /* firmware clears it once the image has become ready */
};

static inline bool maia_slot_is_blank(const struct maia_slot_header* header) {
    return (header->label.magic & header->label.size & header->label.sequence) == MAIA_SLOT_ERASED;
}

/* An erase or a program that is cut short leaves bits set that should be clear, and no others. */
static inline bool maia_slot_is_committed(const struct maia_slot_header* header) {
    return header->label.magic == MAIA_SLOT_MAGIC && header->commit.magic == ~MAIA_SLOT_MAGIC &&
           header->commit.size == ~header->label.size &&
           header->commit.sequence == ~header->label.sequence;
}

static inline bool maia_slot_is_confirmed(const struct maia_slot_header* header) {
    return header->confirmed != MAIA_SLOT_ERASED;
}

static inline unsigned maia_slot_trials(const struct maia_slot_header* header) {
    return (unsigned)__builtin_popcount(~header->trials);
}

#endif
