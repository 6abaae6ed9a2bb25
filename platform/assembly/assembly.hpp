// Programs into binary descriptors, and back. Neither boots anything or opens a program's data.
#pragma once

#include <filesystem>
#include <string>

#include "platform/node/config.hpp"

namespace maia {

/// The bytes of a container. Throws InputError.
std::string assemble(const std::filesystem::path& file, const PlatformConfig& config);

/// A program that assembles to the container in that file. Throws InputError.
std::string disassemble(const std::filesystem::path& file, const PlatformConfig& config);

}  // namespace maia
