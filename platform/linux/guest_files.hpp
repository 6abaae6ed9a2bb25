// What the guest boots from, and which files go in and come out.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/linux/cache.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/linux/options.hpp"

namespace maia {

/// A file or folder, as the host and the guest name it.
struct FilePair {
    std::filesystem::path host;
    std::filesystem::path guest;
};

/// What --with and --take ask for. Both throw InputError.
std::vector<FilePair> files_to_bring(const LinuxOptions& options);
std::vector<FilePair> files_to_take(const LinuxOptions& options);

struct BootFiles {
    std::filesystem::path kernel;
    std::optional<KernelModule> module;
    FileDescriptor initramfs;
};

/// Downloads and builds what the cache lacks, once the options have been found good. Throws
/// InputError.
BootFiles prepare_boot_files(const LinuxOptions& options, std::string_view firmware_image);

}  // namespace maia
