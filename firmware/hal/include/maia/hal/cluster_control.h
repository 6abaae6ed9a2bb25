/* Connects a cluster's tiles. The masks have a bit a tile. */
#ifndef MAIA_HAL_CLUSTER_CONTROL_H
#define MAIA_HAL_CLUSTER_CONTROL_H

#include <maia/address.h>
#include <maia/mmio.h>
#include <maia/regs/cluster_control.h>

static inline uint64_t maia_cluster_registers(maia_unit_t cluster) {
    return maia_unit_base(cluster) + MAIA_CONTROL_OFFSET;
}

/* The other tiles are put in reset. */
static inline void maia_cluster_enable_tiles(maia_unit_t cluster, uint32_t tiles) {
    maia_write32(maia_cluster_registers(cluster) + MAIA_CLUSTER_CONTROL__TILES, tiles);
}

static inline uint32_t maia_cluster_enabled_tiles(maia_unit_t cluster) {
    return maia_read32(maia_cluster_registers(cluster) + MAIA_CLUSTER_CONTROL__TILES);
}

/* Those that are enabled, yet dead. */
static inline uint32_t maia_cluster_silent_tiles(maia_unit_t cluster) {
    return maia_read32(maia_cluster_registers(cluster) + MAIA_CLUSTER_CONTROL__SILENT);
}

/* Any access to a tile that does not is a bus error. */
static inline bool maia_tile_answers(maia_unit_t tile) {
    const maia_unit_t cluster = maia_unit_parent(tile);
    const uint32_t live = maia_cluster_enabled_tiles(cluster) & ~maia_cluster_silent_tiles(cluster);
    return live >> maia_unit_tile(tile) & 1;
}

/* Raises MAIA_IRQ_TILES while a tile is silent. */
static inline void maia_cluster_enable_interrupt(maia_unit_t cluster) {
    maia_write32(maia_cluster_registers(cluster) + MAIA_CLUSTER_CONTROL__INTR_ENABLE,
                 MAIA_CLUSTER_CONTROL__INTR_STATE__SILENT_bm);
}

static inline void maia_cluster_acknowledge(maia_unit_t cluster) {
    maia_write32(maia_cluster_registers(cluster) + MAIA_CLUSTER_CONTROL__INTR_STATE,
                 MAIA_CLUSTER_CONTROL__INTR_STATE__SILENT_bm);
}

#endif
