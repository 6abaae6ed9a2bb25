// A tile's and its cluster's engines, synchronizers and SRAMs on one bus.
#pragma once

#include "models/common/memory.hpp"
#include "models/dma/dma_engine.hpp"
#include "models/sync/synchronizer.hpp"
#include "tests/support/queue_bench.hpp"

namespace maia {

class DmaBench : public QueueBench {
protected:
    static constexpr uint64_t kSramSize = 16 << 20;
    static constexpr double kSramBytesASecond = 100e9;

    struct Parts {
        Parts(const std::string& name, Unit unit, Router& bus)
            : sram((name + "_sram").c_str(), {kSramSize, {5ns, {uint64_t(kSramBytesASecond)}}}),
              sync((name + "_sync").c_str(), unit),
              dma((name + "_dma").c_str(), unit, {{1'000'000'000}, {1'000'000'000'000}}) {
            bus.map(sram_of(unit), sram);
            bus.map(sync_of(unit), sync);
            bus.map(queue_of(unit), dma);
            bus.attach(dma.bus.socket);
            sync.semaphore_rose.connect(dma.semaphore_rose);
        }

        Memory sram;
        Synchronizer sync;
        DmaEngine dma;
    };

    DmaBench() { cluster_parts.sync.semaphore_rose.connect(tile_parts.dma.semaphore_rose); }

    const Unit tile = maia_tile_unit(0, 0, 0);
    const Unit cluster = maia_cluster_unit(0, 0);
    const Address here = sram_of(tile) + kData;
    const Address there = sram_of(cluster) + kData;
    Parts tile_parts{"tile", tile, bus};
    Parts cluster_parts{"cluster", cluster, bus};
};

}  // namespace maia
