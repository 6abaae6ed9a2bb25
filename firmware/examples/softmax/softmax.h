/* What the application tells the kernel. */
#ifndef SOFTMAX_H
#define SOFTMAX_H

#include <maia/address.h>

struct softmax_arguments {
    uint64_t matrix; /* of f32, in the HBM region of the tiles' cluster */
    uint32_t rows;
    uint32_t columns;
    uint64_t scratch[MAIA_MAX_TILES]; /* for each tile of the launch, room in its SRAM */
    uint32_t semaphores;              /* the first of two */
};

#endif
