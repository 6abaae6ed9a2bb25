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
    link_.enable_by(enable);
    enable.connect(enabled_);
    enabled_.on_change([this] {
        if (!enabled_.get()) {
            reset_.set(now());
        }
    });
    reset_.on_expiry([this] { reset(); });
}

void Tile::connect(Router& cluster_bus) {
    const Range addresses[] = {Range::at(level.base(), MAIA_UNIT_SIZE)};
    link_.join(cluster_bus, level.bus, addresses);
}

}  // namespace maia
