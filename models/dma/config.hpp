// The parameters of a DMA engine. Free of SystemC.
#pragma once

#include "models/common/time.hpp"

namespace maia {

struct DmaConfig {
    /// It decodes a descriptor in a few cycles, and starts at most one run of addresses in each.
    Frequency clock;
    Bandwidth bandwidth;
};

}  // namespace maia
