#include "models/numerics/float_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace maia {

double round_magnitude(double magnitude, Dither dither) {
    if (!dither) {
        return std::nearbyint(magnitude);
    }
    const double whole = std::floor(magnitude);
    const auto lost = static_cast<uint64_t>((magnitude - whole) * 0x1p32);
    return whole + static_cast<double>((lost + *dither) >> 32);
}

uint32_t FloatFormat::encode(double value, Dither dither) const {
    const uint32_t sign = std::signbit(value) ? sign_bit() : 0;
    if (std::isnan(value)) {
        return sign | nan();
    }
    if (std::isinf(value)) {
        return sign | ceiling();
    }
    const int exponent = std::max(std::ilogb(value), least_exponent());
    const auto steps = static_cast<uint64_t>(
        round_magnitude(std::ldexp(std::abs(value), mantissa_bits - exponent), dither));
    // The steps include the leading one, so adding them also carries a round-up into the exponent.
    const uint64_t code =
        static_cast<uint64_t>(exponent - least_exponent()) * least_normal() + steps;
    return sign | static_cast<uint32_t>(std::min<uint64_t>(code, ceiling()));
}

double FloatFormat::decode(uint32_t bits) const {
    const uint32_t code = bits % sign_bit();
    double magnitude = std::numeric_limits<double>::quiet_NaN();
    if (code <= largest()) {
        const uint32_t binade = std::max(code / least_normal(), 1U) - 1;
        magnitude = std::ldexp(code - binade * least_normal(),
                               static_cast<int>(binade) + least_exponent() - mantissa_bits);
    } else if (code == largest() + 1 && specials == Specials::kIeee) {
        magnitude = std::numeric_limits<double>::infinity();
    }
    return (bits & sign_bit()) != 0 ? -magnitude : magnitude;
}

}  // namespace maia
