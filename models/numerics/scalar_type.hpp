// The types whose elements stand alone, converted one at a time. See data_type.hpp for MX.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "models/numerics/float_format.hpp"

namespace maia {

struct ScalarType {
    std::string_view name;
    unsigned size;  ///< In bytes.
    bool is_signed;
    const FloatFormat* format;  ///< Null for an integer.

    /// Every value of every type is exactly a double.
    double decode(uint32_t bits) const;

    /// An integer saturates, and takes NaN as 0.
    uint32_t encode(double value, Dither dither = {}) const;

    /// The ends of an integer's range.
    int64_t least() const { return is_signed ? -(int64_t{1} << (8 * size - 1)) : 0; }
    int64_t most() const { return least() + (int64_t{1} << (8 * size)) - 1; }
};

inline constexpr std::array<ScalarType, 11> kScalarTypes{{
    {"u8", 1, false, nullptr},
    {"i8", 1, true, nullptr},
    {"u16", 2, false, nullptr},
    {"i16", 2, true, nullptr},
    {"u32", 4, false, nullptr},
    {"i32", 4, true, nullptr},
    {"f32", 4, true, &kFloat32},
    {"f16", 2, true, &kFloat16},
    {"bf16", 2, true, &kBfloat16},
    {"e4m3", 1, true, &kE4m3},
    {"e5m2", 1, true, &kE5m2},
}};

/// Null if there is none of that name.
const ScalarType* find_scalar_type(std::string_view name);

}  // namespace maia
