// The pauses that --shake adds where hardware promises no timing. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/options.hpp"
#include "models/common/time.hpp"

namespace maia {

/// A pause below `longest`, or none without SimulationOptions::shake. It follows from the seed,
/// the time and `who`, a unit or a handle, so it needs no state.
Time shake(uint64_t who, Time time, Time longest);

}  // namespace maia
