// What the command line asks of co-simulation. Free of SystemC.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/common/time.hpp"

namespace maia {

struct CosimulationChoices {
    /// Patterns of paths.
    std::vector<std::string> rtl;
    std::vector<std::string> lockstep;

    std::optional<std::string> waves;
    Time waves_from{};
    Time waves_until = kNever;
};

}  // namespace maia
