// Reads the keys of a plug-in that describe the block itself, wherever it may go.
#pragma once

#include <filesystem>

#include "models/rtl/block_spec.hpp"
#include "platform/config/yaml.hpp"

namespace maia {

/// It passes over the keys that say where the block goes. Throws InputError.
BlockSpec read_block_spec(const YamlNode& block, const std::filesystem::path& folder);

/// The items under `key`; none if it is absent.
std::span<const YamlNode* const> items_under(const YamlNode& map, std::string_view key);

}  // namespace maia
