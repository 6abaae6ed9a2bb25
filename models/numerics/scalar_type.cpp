#include "models/numerics/scalar_type.hpp"

#include <algorithm>
#include <cmath>

namespace maia {

double ScalarType::decode(uint32_t bits) const {
    if (format != nullptr) {
        return format->decode(bits);
    }
    const int64_t modulus = most() - least() + 1;
    return static_cast<double>(bits > most() ? bits - modulus : bits);
}

uint32_t ScalarType::encode(double value, Dither dither) const {
    if (format != nullptr) {
        return format->encode(value, dither);
    }
    if (std::isnan(value)) {
        return 0;
    }
    const double held =
        std::clamp(value, static_cast<double>(least()), static_cast<double>(most()));
    const double whole = std::copysign(round_magnitude(std::abs(held), dither), held);
    return static_cast<uint32_t>(static_cast<int64_t>(whole) & (most() - least()));
}

const ScalarType* find_scalar_type(std::string_view name) {
    const auto* found = std::ranges::find(kScalarTypes, name, &ScalarType::name);
    return found != kScalarTypes.end() ? found : nullptr;
}

}  // namespace maia
