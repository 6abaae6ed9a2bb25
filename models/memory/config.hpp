// The parameters of the HBM. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/timing.hpp"

namespace maia {

struct HbmConfig {
    unsigned stacks_per_region = 0;
    uint64_t stack_size = 0;
    Timing stack;             ///< Reads and writes share the bandwidth.
    uint64_t burst_size = 0;  ///< The least that any access costs.

    Time reset_time{};     ///< From power to the release of reset, at least.
    Time settling_time{};  ///< From there to training, at least.
    Time training_time{};  ///< At most. The seed picks each stack's, from half of this up.
    Time initialisation_time{};
};

}  // namespace maia
