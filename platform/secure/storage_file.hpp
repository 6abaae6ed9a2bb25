// A file that stands for a memory that keeps its contents without power. Free of SystemC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "platform/config/files.hpp"

namespace maia {

/// It is changed in place, as the memory is, so it is right however the process ends. It is locked
/// against other runs meanwhile. Failures are InputErrors.
class StorageFile {
public:
    /// Opens the file if it exists, and otherwise checks that it could be made. It changes nothing.
    explicit StorageFile(const std::filesystem::path& path);

    const Place& place() const { return place_; }

    /// The same for every spelling of its name.
    const std::filesystem::path& target() const { return creation_.target(); }

    bool exists() const { return file_ != nullptr; }

    /// For a file that exists.
    uint64_t size() const;
    std::string read(uint64_t size) const;

    /// For one that does not. It appears whole, at `commit`.
    void stage(std::string_view contents);
    void commit();

    /// Returns false, with `errno` set, if it could not.
    bool write(uint64_t offset, std::string_view bytes);

private:
    void open();

    Place place_;
    OutputFile creation_;
    std::unique_ptr<std::FILE, CloseFile> file_;
};

}  // namespace maia
