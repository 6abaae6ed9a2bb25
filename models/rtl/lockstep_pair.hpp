// Two plug-in blocks in lockstep, as one block.
#pragma once

#include <limits>

#include "models/rtl/block.hpp"

namespace maia {

/// The system sees the reference. Of the pulses out, only the first `compared` must agree.
/// Throws BindError.
std::unique_ptr<Block> make_lockstep(const char* name, const BlockSpec& device,
                                     const BlockSpec& reference, const Initiator& who,
                                     size_t compared = std::numeric_limits<size_t>::max());

}  // namespace maia
