// The paths by which options name parts of the node, such as xpu*.cluster1.tile7.tcp.
#pragma once

#include <string_view>
#include <vector>

#include "models/common/address.hpp"
#include "platform/config/place.hpp"
#include "platform/node/config.hpp"

namespace maia {

/// In the pattern, `*` stands for any run of characters within one component.
bool name_matches(std::string_view pattern, std::string_view name);

/// The unit of every processor, in order.
std::vector<Unit> all_cores(const PlatformConfig& config);

/// Those whose names match. If there are none, that is an InputError at `place`.
std::vector<Unit> cores_matching(const PlatformConfig& config, std::string_view pattern,
                                 const Place& place);

}  // namespace maia
