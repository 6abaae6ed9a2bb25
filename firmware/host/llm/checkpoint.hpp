// The tensors in a folder's safetensors files, whether one or several.
#pragma once

#include <maia/descriptor.h>

#include <map>
#include <string>
#include <vector>

#include "firmware/host/llm/files.hpp"

namespace maia::llm {

/// A matrix as its file holds it. A vector is one row.
struct StoredMatrix {
    const uint8_t* data = nullptr;
    maia_type type = MAIA_TYPE_RAW;
    uint32_t rows = 0;
    uint32_t columns = 0;

    uint64_t row_bytes() const { return maia_row_bytes(type, columns); }

    StoredMatrix slice(uint32_t first, uint32_t count) const {
        return {data + first * row_bytes(), type, count, columns};
    }
};

class Checkpoint {
public:
    explicit Checkpoint(const std::filesystem::path& folder);

    bool has(const std::string& name) const { return entries_.contains(name); }

    /// The tensor must have this shape, of one or two axes. Its data lives as long as this object.
    StoredMatrix take(const std::string& name, const std::vector<uint64_t>& shape);

    /// The names that have not been taken.
    std::vector<std::string> rest() const;

private:
    struct Entry {
        std::string file;
        std::string dtype;
        std::vector<uint64_t> shape;
        std::span<const uint8_t> data;
    };

    void add_file(const std::filesystem::path& path);

    std::filesystem::path folder_;
    std::vector<MappedFile> files_;
    std::map<std::string, Entry> entries_;
};

}  // namespace maia::llm
