/* The stock cluster firmware: starts the tiles, then runs jobs and passes theirs on. */
#include <maia/hal/cluster_control.h>
#include <maia/hal/identity.h>
#include <maia/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/loader.h>
#include <maia/runtime/recovery.h>
#include <maia/runtime/service.h>

static struct maia_child tiles[MAIA_MAX_TILES];
static struct maia_service service;

/* The boot SRAM is beyond this core's reach, but not beyond its engine's. */
static void fetch(struct maia_queue* dma, void* buffer, uint64_t address, uint32_t bytes) {
    const struct maia_descriptor copy =
        maia_copy_descriptor(maia_global_address(buffer), address, bytes);
    if (!maia_run_descriptor(dma, &copy)) {
        maia_fail(MAIA_BOOT_ERROR_IMAGE_CONTENTS, maia_self());
    }
}

static struct maia_image fetch_table(struct maia_queue* dma) {
    static struct maia_image_header header;
    static struct maia_image_segment table[MAIA_IMAGE_MAX_SEGMENTS] __attribute__((noinit));

    const uint64_t address = maia_sram_base(maia_unit_parent(maia_self()));
    fetch(dma, &header, address, sizeof header);
    fetch(dma, table, address + sizeof header, header.segment_count * sizeof *table);
    return (struct maia_image){address, table, header.segment_count};
}

struct launch {
    struct maia_queue* dma;
    const struct maia_image* image;
    maia_unit_t tile;
};

static void launch_tile(void* argument) {
    const struct launch* launch = argument;
    maia_start_processor(launch->dma, launch->image, launch->tile, 0);
}

static void start_tiles(void) {
    static struct maia_descriptor ring;
    const maia_unit_t self = maia_self();
    struct maia_queue dma;
    maia_queue_open(&dma, maia_dma_queue(self), &ring, 1);
    const struct maia_image image = fetch_table(&dma);

    const uint32_t good = maia_read32(MAIA_MAILBOX(self, tiles));
    maia_cluster_enable_tiles(self, good);
    for (unsigned tile = 0; tile < MAIA_MAX_TILES; ++tile) {
        if (good >> tile & 1) {
            const maia_unit_t unit = maia_tile_unit(maia_self_xpu(), maia_unit_cluster(self), tile);
            struct launch launch = {&dma, &image, unit};
            if (maia_tile_answers(unit) && maia_try_with_tiles(launch_tile, &launch)) {
                maia_service_add_child(&service, tile, unit);
                service.child_count = tile + 1;
            } else {
                maia_harvest_tile(unit, MAIA_TILE_NEVER_STARTED);
            }
        }
    }
}

int main(void) {
    service.children = tiles;
    start_tiles();
    maia_service_open(&service);
    maia_service_run(&service);
}
