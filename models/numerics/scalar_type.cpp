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

uint32_t ScalarType::encode(double value) const {
    if (format != nullptr) {
        return format->encode(value);
    }
    if (std::isnan(value)) {
        return 0;
    }
    const double nearest = std::clamp(std::nearbyint(value), static_cast<double>(least()),
                                      static_cast<double>(most()));
    return static_cast<uint32_t>(static_cast<int64_t>(nearest) & (most() - least()));
}

const ScalarType* find_scalar_type(std::string_view name) {
    const auto* found = std::ranges::find(kScalarTypes, name, &ScalarType::name);
    return found != kScalarTypes.end() ? found : nullptr;
}

}  // namespace maia
