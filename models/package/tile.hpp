// A tile, and its link to its cluster.
#pragma once

#include "models/common/injection.hpp"
#include "models/common/link.hpp"
#include "models/compute/tensor_unit.hpp"
#include "models/compute/vector_processor.hpp"
#include "models/package/level.hpp"

namespace maia {

class Tile : public Component, public Injectable {
public:
    Level level;
    TensorUnit ttu;
    VectorProcessor tvp;

    /// A dead tile is cut off and does nothing, whatever resets it.
    Output<bool> dead;
    Output<bool> fused_out;

    /// While `enable` is low the tile is cut off, and it is reset when `enable` falls.
    Tile(const sc_module_name& name, Unit unit, const XpuConfig& config, Level& cluster,
         Output<bool>& enable);

    /// Joins the tile to its cluster's bus.
    void connect(Router& cluster_bus);

    void declare_state(State& state) override;

    bool can_suffer(Injection::Kind kind) const override;
    void inject(const Injection& fault) override;

private:
    void attach(CommandQueue& engine, maia_irq irq);
    void drive_outputs() override;

    Link link_;
    Output<bool> connected_;
    bool dead_ = false;
    bool fused_out_ = false;
    Input<bool> enabled_;
    Timer reset_{*this, "reset"};
};

}  // namespace maia
