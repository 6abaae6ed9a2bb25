// A plug-in's way onto the bus: its windows, and the BusMaster behind them.
#pragma once

#include <optional>

#include "models/common/bus_master.hpp"
#include "models/rtl/block_spec.hpp"

namespace maia {

class MasterPort {
public:
    BusMaster bus;

    /// The `index`th of a block that asks as `who`.
    MasterPort(const MasterSpec& spec, Initiator who, unsigned index);

    /// What to add to the block's addresses in `range` to make them global. None if they do not
    /// lie in one window.
    std::optional<Address> offset_for(Range range) const;

    void report_outside_windows(Range range, Direction direction, Time time) const;

    bool is_remote(Address global) const {
        return maia_is_xpu_address(global) &&
               maia_unit_xpu(maia_unit_at(global)) != maia_unit_xpu(bus.initiator.unit);
    }

private:
    std::vector<MasterWindow> windows_;
};

}  // namespace maia
