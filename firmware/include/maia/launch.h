/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the host, a tile's firmware and a kernel agree on. A kernel has a window of its TCP's RAM to
 * itself. A LAUNCH command names a record, which firmware copies to the start of that window before
 * it zeroes the rest: a struct maia_launch, and then the kernel's code and data.
 */
#ifndef MAIA_LAUNCH_H
#define MAIA_LAUNCH_H

#include <maia/address.h>

#define MAIA_KERNEL_BASE 0x80020000ULL
#define MAIA_KERNEL_SIZE 0x20000U
#define MAIA_KERNEL_CODE 0x80021000ULL /* where the struct maia_launch ends */

#define MAIA_LAUNCH_VERSION 1U
#define MAIA_MAX_ARGUMENT_SIZE 4032U

struct maia_launch {
    uint32_t version;
    uint32_t entry;
    uint32_t writable;      /* the address at which code and constants end; a multiple of 4 */
    uint32_t argument_size; /* zeros follow the arguments */
    uint64_t time_limit_ns; /* from the kernel's start; UINT64_MAX for none */
    maia_unit_t tile;
    uint32_t index; /* this tile's place among the `count` tiles of the launch */
    uint32_t count;
    uint32_t reserved[7];
    uint8_t arguments[MAIA_MAX_ARGUMENT_SIZE];
};

/* A kernel calls firmware with `ecall`: one of these in a7, operands from a0, the result in a0. */
enum maia_kernel_call {
    MAIA_CALL_EXIT = 1,  /* code */
    MAIA_CALL_PUSH = 2,  /* engine, pointer to a descriptor -> ticket */
    MAIA_CALL_AWAIT = 3, /* engine, ticket */
    MAIA_CALL_PUT = 4,   /* byte for the console */
};

/* A tile's launches count as the commands of a queue of their own, which has this number. */
#define MAIA_KERNEL_QUEUE 255U

static inline maia_handle_t maia_kernel_queue(maia_unit_t tile) {
    return maia_handle(tile, MAIA_KERNEL_QUEUE);
}

#endif
