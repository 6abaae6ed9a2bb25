// The kernel and the module, prepared once and kept in the user's cache. Any number of runs may
// share it, and any may be cut short. Failures are InputErrors.
#pragma once

#include <filesystem>
#include <string>

namespace maia {

/// $XDG_CACHE_HOME/maia-vp, or else ~/.cache/maia-vp. It is made if need be.
std::filesystem::path cache_folder();

/// The folder with `vmlinux` and `headers` of Debian's kernel, which is downloaded on first use.
std::filesystem::path stock_kernel_folder();

struct KernelModule {
    std::filesystem::path file;
    std::string contents;

    /// Where it was built, and the folder that that is a copy of. Empty if it came ready-made.
    std::filesystem::path built_in;
    std::filesystem::path sources;
};

KernelModule read_module(const std::filesystem::path& file);

/// Builds what has changed since the last time, and prints the compiler's warnings. `sources` is
/// not written to.
KernelModule build_module(const std::filesystem::path& sources,
                          const std::filesystem::path& kernel_headers);

}  // namespace maia
