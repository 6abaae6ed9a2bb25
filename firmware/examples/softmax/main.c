/* Runs the kernel on the good tiles of one cluster, and checks it. Usage: softmax kernel.elf */
#include <maia/maia.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "softmax.h"

#define ROWS 100U
#define COLUMNS 300U

static float input[ROWS][COLUMNS];
static float output[ROWS][COLUMNS];

static void check(enum maia_status status) {
    if (status != MAIA_OK) {
        fprintf(stderr, "softmax: %s: %s\n", maia_status_text(status), maia_error_text());
        exit(EXIT_FAILURE);
    }
}

static struct maia_kernel* load(const char* path) {
    static char elf[1 << 20];
    FILE* file = fopen(path, "rb");
    if (file == NULL) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    struct maia_kernel* kernel;
    check(maia_load_kernel(elf, fread(elf, 1, sizeof elf, file), &kernel));
    fclose(file);
    return kernel;
}

static unsigned count_right_rows(void) {
    unsigned right = 0;
    for (unsigned row = 0; row < ROWS; ++row) {
        double sum = 0;
        for (unsigned column = 0; column < COLUMNS; ++column) {
            sum += expf(input[row][column]);
        }
        bool is_right = true;
        for (unsigned column = 0; column < COLUMNS; ++column) {
            is_right &= fabs(output[row][column] * sum / expf(input[row][column]) - 1) < 1e-5;
        }
        right += is_right;
    }
    return right;
}

int main(int argc, char** argv) {
    struct maia_kernel* kernel = load(argc > 1 ? argv[1] : "kernel.elf");
    for (unsigned i = 0; i < ROWS * COLUMNS; ++i) {
        input[i / COLUMNS][i % COLUMNS] = sinf((float)i);
    }

    struct maia_node* node;
    struct maia_device_info info;
    struct softmax_arguments arguments = {.rows = ROWS, .columns = COLUMNS};
    check(maia_open(&node));
    check(maia_get_device_info(node, 0, &info));
    check(maia_allocate_semaphores(node, 2, &arguments.semaphores));
    check(maia_allocate(node, maia_hbm_base(info.xpu, 0), sizeof input, &arguments.matrix));
    check(maia_copy_to_device(node, arguments.matrix, input, sizeof input));

    maia_unit_t tiles[MAIA_MAX_TILES];
    uint32_t count = 0;
    for (unsigned tile = 0; tile < info.tiles_per_cluster; ++tile) {
        if (info.good_tiles[0] >> tile & 1) {
            tiles[count] = maia_tile_unit(info.xpu, 0, tile);
            check(maia_allocate(node, maia_sram_base(tiles[count]), sizeof input,
                                &arguments.scratch[count]));
            ++count;
        }
    }

    const struct maia_launch_request request = {
        .kernel = kernel,
        .tiles = tiles,
        .tile_count = count,
        .arguments = &arguments,
        .argument_size = sizeof arguments,
        .time_limit_ns = 1000000,
    };
    check(maia_run_kernel(node, &request, NULL));
    check(maia_copy_from_device(node, output, arguments.matrix, sizeof output));
    maia_close(node);
    maia_free_kernel(kernel);

    const unsigned right = count_right_rows();
    printf("%u of %u rows are right, from %u tiles\n", right, ROWS, count);
    return right == ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}
