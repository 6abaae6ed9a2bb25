// Copies of the files that a run reads. A checkpoint carries them, and when it is resumed they
// stand in for the files, which may have changed or gone. The presets are left out: a checkpoint
// has their values.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace maia {

class InputCopies {
public:
    /// By name as the user gave it; our own files by their place in the installation.
    std::map<std::string, std::string> files;

    /// From now on `add` keeps what it is given.
    void keep() { keeps_ = true; }
    bool keeps() const { return keeps_; }

    /// Null if there is no copy.
    const std::string* find(const std::filesystem::path& file) const;

    void add(const std::filesystem::path& file, std::string contents);

private:
    bool keeps_ = false;
};

InputCopies& input_copies();

}  // namespace maia
