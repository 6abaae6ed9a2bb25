// Holds a cluster's tiles in reset until firmware lets them go.
#pragma once

#include <array>

#include "models/common/peripheral.hpp"
#include "regs/cluster_control.hpp"

namespace maia {

class ClusterControl : public Peripheral<regs::ClusterControl> {
public:
    std::array<Output<bool>, MAIA_MAX_TILES> tile_enables;

    explicit ClusterControl(const sc_module_name& name) : Peripheral(name) {}

private:
    void drive_outputs() override {
        for (unsigned tile = 0; tile < tile_enables.size(); ++tile) {
            tile_enables[tile].set((regs.tiles.enable() >> tile & 1) != 0);
        }
    }
};

}  // namespace maia
