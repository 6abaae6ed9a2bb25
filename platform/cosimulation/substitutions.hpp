// Works out which blocks the options and the plug-ins replace, and replaces them.
#pragma once

#include <string>
#include <vector>

#include "platform/cosimulation/choices.hpp"
#include "platform/node/node.hpp"

namespace maia {

/// What to build the node from: `substitute_blocks` adds the users' new blocks that --lockstep
/// names. It lasts as long as `config` does.
const PlatformConfig& without_blocks_in_lockstep(const PlatformConfig& config,
                                                 const CosimulationChoices& choices);

/// The node must not have run yet. Returns notes for the user. Throws InputError.
std::vector<std::string> substitute_blocks(const CosimulationChoices& choices,
                                           const PlatformConfig& config, Node& node);

}  // namespace maia
