// Puts the users' new blocks into the node.
#pragma once

#include <memory>
#include <vector>

#include "models/package/xpu.hpp"
#include "models/rtl/block.hpp"
#include "platform/node/config.hpp"

namespace maia {

/// Makes those that go in this XPU, and wires them to it. Call it while the XPU is being built.
/// In `lockstep`, each is its reference, which its device follows. Throws InputError.
std::vector<std::unique_ptr<Block>> add_new_blocks(Xpu& xpu, const PlatformConfig& config,
                                                   bool lockstep = false);

}  // namespace maia
