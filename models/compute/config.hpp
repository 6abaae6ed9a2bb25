// The parameters of a tile's tensor unit and vector processor. Free of SystemC.
#pragma once

#include "models/common/time.hpp"

namespace maia {

/// The rates are multiply-adds a cycle.
struct TtuConfig {
    Frequency clock;
    unsigned fp4_rate = 0;
    unsigned fp8_rate = 0;   ///< And FP6's.
    unsigned bf16_rate = 0;  ///< And FP16's.
    unsigned fp32_rate = 0;
};

struct TvpConfig {
    Frequency clock;
    unsigned narrow_lanes = 0;  ///< When no operand has more than 16 bits.
    unsigned fp32_lanes = 0;
};

}  // namespace maia
