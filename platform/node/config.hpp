// Everything that --config and --set can change. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/options.hpp"
#include "models/package/config.hpp"

namespace maia {

struct HostConfig {
    MemoryConfig memory;

    /// How long the built-in host lets firmware take to become ready.
    Time boot_timeout{};
};

struct PlatformConfig {
    unsigned xpus = 0;
    XpuConfig xpu;
    HostConfig host;
    Time deadlock_after{};
    SimulationOptions simulation;
};

}  // namespace maia
