// The parameters of a control processor. Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>

#include "models/common/address.hpp"
#include "models/common/time.hpp"

namespace maia {

constexpr uint64_t kBareMetalRamSize = 256 << 20;

struct CoreConfig {
    Frequency clock;  ///< One instruction a cycle.
    uint64_t ram_size = 0;

    /// Set for a bare-metal run: no ROM starts, and this unit's core has kBareMetalRamSize of RAM.
    std::optional<Unit> bare_metal_core;
};

}  // namespace maia
