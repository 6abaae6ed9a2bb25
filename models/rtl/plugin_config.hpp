// A user's block, and where in the node it goes. Free of SystemC.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/rtl/block_spec.hpp"

namespace maia {

/// One instance of a new block. The lists follow its targets and its interrupts.
struct PluginSite {
    struct Interrupt {
        Unit core;
        unsigned source;
    };

    Unit unit;
    std::vector<Range> addresses;
    std::vector<Interrupt> interrupts;
    std::vector<std::vector<MasterWindow>> windows;  ///< For each master, as they lead from here.
};

struct PluginConfig {
    std::string name;
    std::string place;  ///< "file:line:col", for messages.
    BlockSpec block;
    std::optional<BlockSpec> reference;  ///< Runs beside it under --lockstep.

    /// Either the pattern of the blocks that it stands in for, or the sites of a new block.
    std::string replaces;
    std::vector<PluginSite> sites;
};

}  // namespace maia
