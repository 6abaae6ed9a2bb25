// Writes a waveform in GTKWave's FST format. Free of SystemC.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/common/time.hpp"
#include "platform/config/files.hpp"

namespace maia {

struct WaveDeclaration {
    std::vector<std::string> scopes;
    std::string name;
    unsigned width;
    unsigned signal;  ///< Declarations with the same number are aliases.
};

class FstFile {
public:
    /// Checks that the file could be written, and touches nothing. Throws InputError.
    FstFile(const std::filesystem::path& path, Place place);
    ~FstFile();

    FstFile(const FstFile&) = delete;
    FstFile& operator=(const FstFile&) = delete;

    const std::filesystem::path& target() const { return file_.target(); }

    /// Declare all blocks before the first change. Returns the number in this file of the block's
    /// signal 0; the others follow it.
    unsigned declare(std::string_view block, const std::vector<WaveDeclaration>& declarations);

    /// Times must not fall.
    void change(Time time, unsigned signal, const std::string& bits);

    /// Replaces the file. Throws InputError if it could not be written.
    void finish(Time end);

private:
    void enter(const std::vector<std::string>& scopes);

    OutputFile file_;
    Place place_;

    /// The writer seeks and makes files beside its own, so it works in a folder of ours.
    std::filesystem::path folder_;
    void* writer_ = nullptr;
    std::vector<std::string> scopes_;
    std::vector<uint32_t> handles_;
    Time time_{-1};
};

}  // namespace maia
