/* What kernel_application.c gives every kernel. */
#ifndef KERNEL_ARGUMENTS_H
#define KERNEL_ARGUMENTS_H

#include <stdint.h>

#define TEST_TILES 3U /* the first of xpu0.cluster1 */
#define TEST_BYTES 4096U
#define TEST_SEMAPHORES 4U

struct test_arguments {
    uint64_t hbm;
    uint64_t sram[TEST_TILES];
    uint32_t semaphores;
};

#endif
