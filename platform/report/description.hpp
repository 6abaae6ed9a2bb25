// `maia-vp describe`: the hierarchy, memory map and registers, read from the models as they have
// been built, and the parameters that they were built from.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "platform/config/configuration.hpp"

namespace maia {

/// Every component that exists. Of a run of siblings such as tile0 to tile11, only the first is
/// shown in full.
std::string describe_all(std::span<const Setting> settings);

/// The same for the components and parameters that match. If none does, it throws InputError.
std::string describe_matching(std::span<const Setting> settings, std::string_view pattern);

}  // namespace maia
