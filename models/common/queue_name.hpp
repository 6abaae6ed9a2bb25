// The names of engines and their queues. Free of SystemC.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

#include "models/common/address.hpp"

namespace maia {

/// By `maia_engine`.
inline constexpr std::array kEngineNames{"dma", "ttu", "tvp"};

/// "xpu0.dma" or "xpu0.cluster2.tile3.ttu"; a number for what is no kind of engine.
inline std::string queue_name(Handle queue) {
    const unsigned engine = maia_handle_number(queue);
    return engine < kEngineNames.size()
               ? fmt::format("{}.{}", unit_name(maia_handle_unit(queue)), kEngineNames[engine])
               : fmt::format("{:#x}", queue);
}

}  // namespace maia
