// A probe event. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/initiator.hpp"
#include "models/common/time.hpp"

namespace maia {

/// A core has had a turn. Unless it has slept or been reset, its next turn starts at this one's
/// end.
struct CoreRan {
    const Initiator& core;
    Time start;
    Time end;
    uint64_t instructions;
};

}  // namespace maia
