#include "models/numerics/float_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace maia {

namespace {

/// A format's landmarks. The codes are without the sign, so they are ordered as their values are.
struct Layout {
    explicit Layout(const FloatFormat& format)
        : sign(1U << (format.exponent_bits + format.mantissa_bits)),
          one(1U << format.mantissa_bits),
          least_exponent(2 - (1 << (format.exponent_bits - 1))) {
        const bool is_ieee = format.specials == FloatFormat::Specials::kIeee;
        largest = is_ieee ? sign - one - 1 : sign - 2;
        nan = is_ieee ? sign - one / 2 : sign - 1;
    }

    uint32_t sign;
    uint32_t one;        ///< The lowest bit of the exponent.
    int least_exponent;  ///< Of a normal number.
    uint32_t largest;    ///< Infinity, where there is one, comes next.
    uint32_t nan;
};

}  // namespace

uint32_t FloatFormat::encode(double value) const {
    const Layout layout(*this);
    const uint32_t sign = std::signbit(value) ? layout.sign : 0;
    if (std::isnan(value)) {
        return sign | layout.nan;
    }
    const uint32_t ceiling = layout.largest + (overflow == Overflow::kInfinity ? 1 : 0);
    if (std::isinf(value)) {
        return sign | ceiling;
    }
    const int exponent = std::max(std::ilogb(value), layout.least_exponent);
    const auto steps = static_cast<uint64_t>(
        std::nearbyint(std::ldexp(std::abs(value), mantissa_bits - exponent)));
    // The steps include the leading one, so adding them also carries a round-up into the exponent.
    const uint64_t code =
        static_cast<uint64_t>(exponent - layout.least_exponent) * layout.one + steps;
    return sign | static_cast<uint32_t>(std::min<uint64_t>(code, ceiling));
}

double FloatFormat::decode(uint32_t bits) const {
    const Layout layout(*this);
    const uint32_t code = bits % layout.sign;
    double magnitude = std::numeric_limits<double>::quiet_NaN();
    if (code <= layout.largest) {
        const uint32_t binade = std::max(code / layout.one, 1U) - 1;
        magnitude = std::ldexp(code - binade * layout.one,
                               static_cast<int>(binade) + layout.least_exponent - mantissa_bits);
    } else if (code == layout.largest + 1 && specials == Specials::kIeee) {
        magnitude = std::numeric_limits<double>::infinity();
    }
    return (bits & layout.sign) != 0 ? -magnitude : magnitude;
}

}  // namespace maia
