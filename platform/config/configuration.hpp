// Turns --config and --set into the platform's parameters.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/config/fault_plan.hpp"
#include "platform/node/config.hpp"

namespace maia {

constexpr std::string_view kDefaultPreset = "maia300";

/// One parameter, as `describe` shows it.
struct Setting {
    std::string key;
    std::string value;  ///< As it was written.
    std::string mark;   ///< "published", "reported", "estimated" or "assumed"; "set" by the user.
    std::string range;
    std::string description;
};

struct Configuration {
    PlatformConfig platform;  ///< All but the seed, which is not a parameter.
    std::vector<Setting> settings;
    std::vector<FaultPlan> faults;
};

/// Reads a preset, or a file on top of its preset, and then applies each KEY=VALUE in turn.
/// Throws InputError.
Configuration load_configuration(std::string_view preset_or_file = kDefaultPreset,
                                 std::span<const std::string> overrides = {});

}  // namespace maia
