// Reads the configuration's `plugins`.
#pragma once

#include <filesystem>
#include <vector>

#include "platform/config/yaml.hpp"
#include "platform/node/config.hpp"

namespace maia {

/// `platform` says which XPUs, cores and memories there are. Libraries are named from `folder`.
/// Throws InputError. It loads nothing.
std::vector<PluginConfig> read_plugins(const YamlNode& plugins, const PlatformConfig& platform,
                                       const std::filesystem::path& folder);

}  // namespace maia
