// The guest's root file system, as the cpio archive that its kernel unpacks. Paths in it are
// absolute and normal. An entry brings the folders above it, and replaces an earlier one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>

#include "platform/config/place.hpp"
#include "platform/linux/descriptor.hpp"

namespace maia {

class Archive {
public:
    /// The guest holds it twice while it unpacks.
    static constexpr uint64_t kLargest = uint64_t{1} << 30;

    void add_folder(const std::filesystem::path& path);
    void add_file(const std::filesystem::path& path, std::string contents);
    void add_link(const std::filesystem::path& path, const std::string& target);

    /// A file of the host's, or a folder with all in it. Symbolic links are followed, and a program
    /// brings its shared libraries. Throws InputError at `place`.
    void add_from_host(const std::filesystem::path& path, const std::filesystem::path& source,
                       const Place& place);

    bool contains(const std::filesystem::path& path) const { return entries_.contains(path); }

    /// The host's files are read only now. Throws InputError.
    FileDescriptor write() const;

private:
    struct HostFile {
        std::filesystem::path path;
        Place place;
    };

    struct Entry {
        mode_t mode;
        std::variant<std::string, HostFile> contents;
    };

    void add(const std::filesystem::path& path, Entry entry, const Place& place);
    void add_host_file(const std::filesystem::path& path, const HostFile& file);
    void add_libraries(const HostFile& program);

    std::map<std::filesystem::path, Entry> entries_;  ///< A folder sorts before what it holds.
    uint64_t size_ = 0;
};

}  // namespace maia
