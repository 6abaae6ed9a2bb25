// The parameters of the network. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/timing.hpp"

namespace maia {

struct NetworkConfig {
    unsigned ports_per_nic = 0;
    unsigned partner_ports_per_nic = 0;  ///< The others go to the switch.
    Timing port;                         ///< Each way. The latency covers both ends and the cable.
    Time port_training_time{};
    Time switch_latency{};
    uint64_t window = 0;  ///< The bytes that one engine may have under way before it must wait.
};

}  // namespace maia
