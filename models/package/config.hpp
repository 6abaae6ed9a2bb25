// The parameters of an XPU. The presets give their values. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/timing.hpp"
#include "models/compute/config.hpp"
#include "models/cpu/config.hpp"
#include "models/dma/config.hpp"
#include "models/memory/config.hpp"
#include "models/network/config.hpp"
#include "models/security/config.hpp"

namespace maia {

/// What the device, each cluster and each tile have alike.
struct LevelConfig {
    CoreConfig core;
    MemoryConfig sram;  ///< At device level, the boot SRAM.
    DmaConfig dma;
};

struct XpuConfig {
    unsigned clusters = 0;  ///< Each has an HBM region behind a memory interface die.
    unsigned tiles_per_cluster = 0;

    LevelConfig device;
    LevelConfig cluster;
    LevelConfig tile;
    TtuConfig ttu;
    TvpConfig tvp;

    Timing cluster_link;  ///< Between a cluster and the rest of the compute die, each way.
    Timing tile_link;     ///< Between a tile and its cluster, each way.
    Timing memory_link;   ///< Die to die, each way.
    Timing io_link;       ///< Die to die, each way.
    Timing pcie;          ///< Each way.

    SecurityConfig security;

    Time pll_lock_time{};
    Time die_link_training_time{};

    MemoryConfig io_sram;
    DmaConfig host_dma;  ///< The engine on I/O die 0.
    HbmConfig hbm;
    NetworkConfig network;
};

}  // namespace maia
