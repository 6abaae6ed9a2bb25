// What travels from a processor to the host interface's log. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/address.hpp"
#include "models/common/time.hpp"

namespace maia {

/// The hardware adds the time. The rest is firmware's, and <maia/report.h> gives its meaning.
struct FaultReport {
    Time time{};
    uint16_t fault = 0;
    uint16_t remedy = 0;
    Unit unit = 0;
    uint64_t detail = 0;
};

}  // namespace maia
