// For an output such as /dev/stdout, which may lead to a file that the shell has opened for us.
// Opening that afresh, or replacing it, would lose what else has been written there.
#pragma once

#include <filesystem>

namespace maia {

/// Whether standard output or standard error goes to this file.
bool is_standard_stream(const std::filesystem::path& path);

/// A new descriptor that carries on that stream, or else writes the file from empty. On failure it
/// is -1, and errno is set.
int open_for_writing(const std::filesystem::path& path, bool append = false);

}  // namespace maia
