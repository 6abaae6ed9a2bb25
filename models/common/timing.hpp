// How fast a link or a memory is. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/time.hpp"

namespace maia {

struct Timing {
    Time latency{};
    Bandwidth bandwidth;
};

struct MemoryConfig {
    uint64_t size = 0;
    Timing timing;
};

}  // namespace maia
