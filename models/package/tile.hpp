// A tile, and its link to its cluster. It has no tensor unit or vector processor.
#pragma once

#include "models/common/link.hpp"
#include "models/package/level.hpp"

namespace maia {

class Tile : public Component {
public:
    Level level;

    /// While `enable` is low the tile is cut off, and it is reset when `enable` falls.
    Tile(const sc_module_name& name, Unit unit, const XpuConfig& config, Level& cluster,
         Output<bool>& enable);

    /// Joins the tile to its cluster's bus.
    void connect(Router& cluster_bus);

    void declare_state(State& state) override { state.field("reset", reset_); }

private:
    Link link_;
    Input<bool> enabled_;
    Timer reset_{*this, "reset"};
};

}  // namespace maia
