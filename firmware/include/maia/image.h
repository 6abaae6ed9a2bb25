/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The firmware image, which holds the programs of all of an XPU's processors. It is little-endian:
 *
 *   header | segment table | the segments' contents | signature
 *
 * docs/protocols.md gives the rules.
 */
#ifndef MAIA_IMAGE_H
#define MAIA_IMAGE_H

#include <maia/address.h>
#include <stddef.h>
#include <stdint.h>

#define MAIA_IMAGE_MAGIC 0x4149414dU /* "MAIA" */
#define MAIA_IMAGE_VERSION 1U
#define MAIA_IMAGE_MAX_SEGMENTS 512U
#define MAIA_IMAGE_DIGEST_SIZE 32U
#define MAIA_IMAGE_MAX_ROLLBACK_COUNTER 256U
#define MAIA_IMAGE_ED25519 1U

/* In a segment: the program is for each core of its role that has none of its own. */
#define MAIA_IMAGE_ANY_CORE 0xffffU

struct maia_image_header {
    uint32_t magic;
    uint32_t version;
    uint32_t size;                          /* without the signature */
    uint32_t signature_size;                /* 0, or that of a maia_image_signature */
    uint8_t sha256[MAIA_IMAGE_DIGEST_SIZE]; /* of all that follows it, up to `size` */
    uint32_t segment_count;
    uint32_t rollback_counter; /* the ROM refuses one below the fuses' */
    uint64_t reserved;
};

#define MAIA_IMAGE_HASHED_FROM offsetof(struct maia_image_header, segment_count)

/* It signs the header, and through the header's digest all the rest. It may lie at any address. */
struct maia_image_signature {
    uint8_t algorithm; /* MAIA_IMAGE_ED25519 */
    uint8_t key[32];   /* its SHA-256 is what the fuses hold */
    uint8_t value[64];
};

/* A program is all the segments that have one role and core. */
struct maia_image_segment {
    uint16_t role;        /* an enum maia_level */
    uint16_t core;        /* from maia_image_core, or MAIA_IMAGE_ANY_CORE */
    uint32_t entry;       /* the program's, the same in each of its segments */
    uint32_t address;     /* in the processor's private RAM */
    uint32_t offset;      /* of the contents, from the start of the image */
    uint32_t file_size;   /* of the contents */
    uint32_t memory_size; /* zeros follow the contents up to this */
};

/* A core's number within its XPU, so that one image suits any XPU. */
static inline uint16_t maia_image_core(maia_unit_t unit) {
    return (uint16_t)(unit - maia_device_unit(maia_unit_xpu(unit)));
}

#endif
