// Binary floating-point formats of up to 32 bits, and exact conversion to and from them.
#pragma once

#include <cstdint>

namespace maia {

struct FloatFormat {
    /// What the largest exponent stands for.
    enum class Specials {
        kIeee,     ///< Infinity and NaN.
        kNanOnly,  ///< Numbers, but for NaN at the largest mantissa.
    };

    /// What becomes of infinity, and of a number that rounds to more than the largest.
    enum class Overflow { kInfinity, kSaturate };

    int exponent_bits;
    int mantissa_bits;
    Specials specials;
    Overflow overflow;

    /// Rounds once, to nearest even. A NaN becomes the format's quiet NaN, and keeps its sign.
    uint32_t encode(double value) const;

    double decode(uint32_t bits) const;
};

inline constexpr FloatFormat kFloat32{8, 23, FloatFormat::Specials::kIeee,
                                      FloatFormat::Overflow::kInfinity};
inline constexpr FloatFormat kFloat16{5, 10, FloatFormat::Specials::kIeee,
                                      FloatFormat::Overflow::kInfinity};
inline constexpr FloatFormat kBfloat16{8, 7, FloatFormat::Specials::kIeee,
                                       FloatFormat::Overflow::kInfinity};
inline constexpr FloatFormat kE5m2{5, 2, FloatFormat::Specials::kIeee,
                                   FloatFormat::Overflow::kSaturate};
inline constexpr FloatFormat kE4m3{4, 3, FloatFormat::Specials::kNanOnly,
                                   FloatFormat::Overflow::kSaturate};

}  // namespace maia
