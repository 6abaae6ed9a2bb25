// Writes the parts of a program that both directions share, as YAML.
#pragma once

#include <string>
#include <string_view>

#include "platform/config/yaml.hpp"

namespace maia {

/// A scalar that reads back as `text`, inside braces too.
std::string spell_text(std::string_view text);

/// The `buffers` and `semaphores` of a program that has been checked. Reading the result and
/// spelling it again changes nothing.
std::string spell_declarations(const YamlNode& root);

}  // namespace maia
