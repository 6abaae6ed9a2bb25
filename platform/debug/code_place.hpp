// Where a core was in its code, kept so that it can be named later. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/address.hpp"

namespace maia {

struct CodePlace {
    Unit core = 0;        ///< 0 for no place.
    uint32_t kernel = 0;  ///< As CoreSources numbers them; 0 for the core's own programs.
    Address pc = 0;
    Address link = 0;  ///< The register `ra`, which leads to the caller of a leaf function.

    bool operator==(const CodePlace&) const = default;
};

}  // namespace maia
