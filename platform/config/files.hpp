// Finding our own files, reading the user's, and replacing theirs without risk of loss.
// In each case a failure is an InputError at `place`, which is where the user named the file.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "platform/config/place.hpp"

namespace maia {

/// share/maia-vp beside the running program's folder: presets and firmware images.
std::filesystem::path data_folder();

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

/// A file, or a pipe, read from start to end. See InputCopies.
class InputFile {
public:
    InputFile(std::filesystem::path path, Place place);
    ~InputFile();

    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    /// The next `size` bytes, or fewer at the end.
    std::string read(uint64_t size);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    Place place_;
    std::unique_ptr<std::FILE, CloseFile> file_;
    std::string taken_;  ///< All that has been read, if copies are being kept.
};

/// A whole file. One that is longer than `limit`, or has no end, is refused.
std::string read_file(const std::filesystem::path& path, uint64_t limit, const Place& place);

/// New contents for a file. They gather beside it, and it stays as it was until `commit`.
/// A symbolic link is followed. A device or a pipe cannot be replaced, and is written directly.
class OutputFile {
public:
    /// Checks that the file could be written, and touches nothing.
    OutputFile(std::filesystem::path path, Place place);
    ~OutputFile();

    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    const std::filesystem::path& path() const { return path_; }

    /// The same for every spelling of the file's name.
    const std::filesystem::path& target() const { return target_; }

    void write(std::string_view bytes);

    /// Ends the writing. Close every file of a set before committing the first.
    void close();

    void commit();

    /// For a copy of this process: from now on no file is made, replaced or removed.
    static void discard_all() { is_discarding = true; }

private:
    void open();
    [[noreturn]] void fail(int error) const;

    std::filesystem::path path_;
    Place place_;
    std::filesystem::path target_;
    std::filesystem::path temporary_;  ///< Empty unless it exists.
    std::unique_ptr<std::FILE, CloseFile> file_;
    bool is_special_ = false;
    bool is_closed_ = false;
    static inline bool is_discarding = false;
};

}  // namespace maia
