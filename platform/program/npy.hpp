// NumPy's .npy files, of format versions 1 to 3. Only arrays of plain numbers are read.
#pragma once

#include <filesystem>
#include <string>

#include "platform/config/place.hpp"
#include "platform/program/view.hpp"

namespace maia {

struct Dtype {
    char kind;      ///< 'u', 'i' or 'f', among others.
    unsigned size;  ///< In bytes.

    bool operator==(const Dtype&) const = default;

    /// As NumPy prints it: "float32".
    std::string name() const;
};

/// The elements of a file that must have this shape and dtype, row-major and little-endian however
/// they are stored. Anything else is an InputError at `place`.
std::string read_npy(const std::filesystem::path& path, const Shape& shape, Dtype dtype,
                     const Place& place);

/// What precedes row-major, little-endian elements in a file.
std::string npy_header(const Shape& shape, Dtype dtype);

}  // namespace maia
