// The parameters of a control processor. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/time.hpp"

namespace maia {

struct CoreConfig {
    Frequency clock;  ///< One instruction a cycle.
    uint64_t ram_size = 0;
};

}  // namespace maia
