#include "models/package/tile.hpp"

#include <fmt/format.h>

namespace maia {

Tile::Tile(const sc_module_name& name, Unit unit, const XpuConfig& config, Level& cluster,
           Output<bool>& enable)
    : Component(name),
      level(unit, config.tile, cluster),
      link_("link", config.tile_link,
            {"while the tile is in reset",
             fmt::format("set bit {} of {}.control.TILES first", maia_unit_tile(unit),
                         unit_name(maia_unit_parent(unit)))}) {
    link_.enable_by(connected_);
    dead.connect(level.processor.dead());
    enable.connect(enabled_);
    enabled_.on_change([this] {
        if (!enabled_.get()) {
            reset_.set(now());
        }
        drive_outputs();
    });
    reset_.on_expiry([this] { reset(); });
}

void Tile::connect(Router& cluster_bus) {
    const Range addresses[] = {Range::at(level.base(), MAIA_UNIT_SIZE)};
    link_.join(cluster_bus, level.bus, addresses);
}

void Tile::declare_state(State& state) {
    state.field("reset", reset_);
    state.retained("dead", dead_);
    state.retained("fused_out", fused_out_);
}

bool Tile::can_suffer(Injection::Kind kind) const {
    return kind == Injection::Kind::kDeadTile;
}

void Tile::inject(const Injection& fault) {
    dead_ = true;
    fused_out_ = fused_out_ || fault.fused;
    reset();
}

void Tile::drive_outputs() {
    if (dead_) {
        link_.set_excuse({"although the tile is dead"});
    }
    connected_.set(enabled_.get() && !dead_);
    dead.set(dead_);
    fused_out.set(fused_out_);
}

}  // namespace maia
