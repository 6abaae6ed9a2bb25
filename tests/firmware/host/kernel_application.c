/*
 * Takes steps from its command line, and prints a line for each that has an outcome.
 *   tiles N, limit NS   settings for later launches
 *   run FILE            runs a kernel
 *   start FILE          launches one; `wait` waits for the oldest job, and `peek` for 100 us of it
 *   fill                starts a job on the first tile's DMA that sets the first word to 0x01010101
 *   block               starts one there that waits for the device's first semaphore
 *   signal              signals that semaphore
 *   words N             prints the start of the buffer in HBM
 */
#include <maia/maia.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel_arguments.h"

#define MAX_JOBS 256U
#define PEEK_NS 100000U

static struct maia_node* node;
static struct test_arguments arguments;
static maia_unit_t tiles[TEST_TILES + 1];
static struct maia_launch_request request = {
    .tiles = tiles, .tile_count = 1, .arguments = &arguments, .argument_size = sizeof arguments};
static maia_job_t jobs[MAX_JOBS];
static unsigned started;
static unsigned awaited;

static bool tell(enum maia_status status) {
    printf(status == MAIA_OK ? "%s\n" : "%s: %s\n", maia_status_text(status), maia_error_text());
    return status == MAIA_OK;
}

static void check(enum maia_status status) {
    if (status != MAIA_OK) {
        tell(status);
        exit(EXIT_FAILURE);
    }
}

static void launch(const char* path, bool waits) {
    static char elf[1 << 20];
    FILE* file = fopen(path, "rb");
    const size_t size = fread(elf, 1, sizeof elf, file);
    fclose(file);
    struct maia_kernel* kernel;
    const enum maia_status status = maia_load_kernel(elf, size, &kernel);
    request.kernel = kernel;
    if (status != MAIA_OK) {
        tell(status);
    } else if (waits) {
        tell(maia_run_kernel(node, &request, NULL));
    } else {
        check(maia_launch_kernel(node, &request, &jobs[started]));
        started += request.tile_count;
    }
    maia_free_kernel(kernel);
}

static void print_words(size_t count) {
    uint32_t words[TEST_BYTES / 4];
    check(maia_copy_from_device(node, words, arguments.hbm, sizeof words));
    for (size_t i = 0; i < count; ++i) {
        printf("%u%c", words[i], i + 1 < count ? ' ' : '\n');
    }
}

static void take_plain_step(const char* step) {
    const maia_unit_t device = maia_device_unit(0);
    struct maia_descriptor descriptor = maia_nop_descriptor();
    if (strcmp(step, "wait") == 0) {
        tell(maia_wait(node, jobs[awaited++], MAIA_NO_TIMEOUT, NULL));
    } else if (strcmp(step, "peek") == 0) {
        puts(maia_status_text(maia_wait(node, jobs[awaited], PEEK_NS, NULL)));
    } else if (strcmp(step, "signal") == 0) {
        maia_job_t job;
        maia_add_semaphore(descriptor.signals, maia_handle(device, arguments.semaphores), 1);
        check(maia_submit(node, maia_dma_queue(device), &descriptor, 1, &job));
        check(maia_wait(node, job, MAIA_NO_TIMEOUT, NULL));
    } else {
        if (strcmp(step, "fill") == 0) {
            descriptor = maia_fill_descriptor(arguments.hbm, 1, 4);
        } else {
            maia_add_semaphore(descriptor.waits, maia_handle(device, arguments.semaphores), 1);
        }
        check(maia_submit(node, maia_dma_queue(tiles[0]), &descriptor, 1, &jobs[started++]));
    }
}

int main(int argc, char** argv) {
    check(maia_open(&node));
    check(maia_allocate_semaphores(node, TEST_SEMAPHORES, &arguments.semaphores));
    check(maia_allocate(node, maia_hbm_base(0, 1), TEST_BYTES, &arguments.hbm));
    for (unsigned tile = 0; tile <= TEST_TILES; ++tile) {
        tiles[tile] = maia_tile_unit(0, 1, tile);
    }
    for (unsigned tile = 0; tile < TEST_TILES; ++tile) {
        check(maia_allocate(node, maia_sram_base(tiles[tile]), TEST_BYTES, &arguments.sram[tile]));
    }
    for (int next = 1; next < argc;) {
        const char* step = argv[next++];
        if (strcmp(step, "run") == 0 || strcmp(step, "start") == 0) {
            launch(argv[next++], step[0] == 'r');
        } else if (strcmp(step, "tiles") == 0) {
            request.tile_count = strtoul(argv[next++], NULL, 0);
        } else if (strcmp(step, "limit") == 0) {
            request.time_limit_ns = strtoul(argv[next++], NULL, 0);
        } else if (strcmp(step, "words") == 0) {
            print_words(strtoul(argv[next++], NULL, 0));
        } else {
            take_plain_step(step);
        }
    }
    maia_close(node);
    return EXIT_SUCCESS;
}
