// Binary floating-point formats of up to 32 bits, and exact conversion to and from them.
#pragma once

#include <cstdint>
#include <optional>

namespace maia {

/// How one number is rounded: with nothing, to nearest even. Otherwise its magnitude is rounded up
/// if this, as a fraction of 2^32, and the part that would be lost make a whole step.
using Dither = std::optional<uint32_t>;

/// Rounds a magnitude to a whole number.
double round_magnitude(double magnitude, Dither dither);

struct FloatFormat {
    /// What the largest exponent stands for.
    enum class Specials {
        kIeee,     ///< Infinity and NaN.
        kNanOnly,  ///< Numbers, but for NaN at the largest mantissa.
        kNone,     ///< Numbers alone.
    };

    /// What becomes of infinity, and of a number that rounds to more than the largest.
    enum class Overflow { kInfinity, kSaturate };

    int exponent_bits;
    int mantissa_bits;
    Specials specials;
    Overflow overflow;

    /// Rounds once. A NaN becomes the format's quiet NaN, if it has one, and keeps its sign.
    uint32_t encode(double value, Dither dither = {}) const;

    double decode(uint32_t bits) const;

    constexpr unsigned bits() const { return 1 + exponent_bits + mantissa_bits; }
    constexpr uint32_t sign_bit() const { return 1U << (bits() - 1); }

    /// Codes without their sign, which are ordered as their values are.
    constexpr uint32_t least_normal() const { return 1U << mantissa_bits; }
    constexpr uint32_t largest() const {
        return specials == Specials::kIeee ? sign_bit() - least_normal() - 1
                                           : sign_bit() - (specials == Specials::kNanOnly ? 2 : 1);
    }
    constexpr uint32_t ceiling() const {
        return largest() + (overflow == Overflow::kInfinity ? 1 : 0);
    }
    constexpr uint32_t nan() const {
        return sign_bit() - (specials == Specials::kIeee ? least_normal() / 2 : 1);
    }

    /// The exponents of normal numbers.
    constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
    constexpr int greatest_exponent() const {
        return static_cast<int>(largest() >> mantissa_bits) - 1 + least_exponent();
    }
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
inline constexpr FloatFormat kE2m3{2, 3, FloatFormat::Specials::kNone,
                                   FloatFormat::Overflow::kSaturate};
inline constexpr FloatFormat kE2m1{2, 1, FloatFormat::Specials::kNone,
                                   FloatFormat::Overflow::kSaturate};

}  // namespace maia
