// A buffer's elements on their way between the device's bytes, .npy files and text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "models/numerics/data_type.hpp"
#include "platform/program/npy.hpp"

namespace maia {

/// float32 for a type that NumPy lacks.
const DataType& numpy_type(const DataType& type);
Dtype dtype_of(const DataType& type);

/// Rows of `row` elements, from those of `numpy_type(type)`. It rounds where the two differ.
std::string from_numpy(std::string elements, const DataType& type, uint64_t row);

/// The other way, for the bytes from `offset` on in a buffer. They are whole elements or MX blocks.
std::string to_numpy(std::string bytes, const DataType& type, uint64_t row, uint64_t offset = 0);

/// The bits of a number as YAML writes it. A float is rounded, but an integer must be exact and in
/// range. Anything else is an InputError at `place`.
uint32_t parse_element(std::string_view text, const ScalarType& type, const Place& place);

/// Compares bit for bit, except that any NaN equals any other.
class Comparison {
public:
    Comparison(const ScalarType& type, std::string_view expected)
        : type_(type), expected_(expected) {}

    /// Takes the next whole elements.
    void feed(std::string_view found);

    /// "at [1, 2] it holds 3, not 4; 5 of 6 elements differ", or nothing if none do.
    std::optional<std::string> difference(const Shape& shape) const;

private:
    const ScalarType& type_;
    std::string_view expected_;
    uint64_t compared_ = 0;
    uint64_t differing_ = 0;
    uint64_t first_index_ = 0;
    uint32_t first_bits_ = 0;
};

}  // namespace maia
