#include "platform/program/elements.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

namespace maia {

namespace {

const ScalarType& numpy_type(const ScalarType& type) {
    const bool is_native = type.format == nullptr || type.format == &kFloat16;
    return is_native ? type : *find_scalar_type("f32");
}

uint32_t bits_at(std::string_view elements, uint64_t index, const ScalarType& type) {
    uint32_t bits = 0;
    std::memcpy(&bits, &elements[index * type.size], type.size);
    return bits;
}

std::string convert(std::string elements, const ScalarType& from, const ScalarType& to) {
    if (&from == &to) {
        return elements;
    }
    const uint64_t count = elements.size() / from.size;
    std::string result(count * to.size, '\0');
    for (uint64_t index = 0; index < count; ++index) {
        const uint32_t bits = to.encode(from.decode(bits_at(elements, index, from)));
        std::memcpy(&result[index * to.size], &bits, to.size);
    }
    return result;
}

std::string format_element(uint32_t bits, const ScalarType& type) {
    const double value = type.decode(bits);
    return type.format != nullptr ? fmt::format("{}", static_cast<float>(value))
                                  : fmt::format("{}", static_cast<int64_t>(value));
}

}  // namespace

Dtype dtype_of(const ScalarType& type) {
    return {type.format != nullptr ? 'f' : type.is_signed ? 'i' : 'u', numpy_type(type).size};
}

std::string from_numpy(std::string elements, const ScalarType& type) {
    return convert(std::move(elements), numpy_type(type), type);
}

std::string to_numpy(std::string elements, const ScalarType& type) {
    return convert(std::move(elements), type, numpy_type(type));
}

uint32_t parse_element(std::string_view text, const ScalarType& type, const Place& place) {
    // strtod reads all of YAML's numbers but for their underscores and the dot of .inf and .nan.
    std::string number(text);
    std::erase(number, '_');
    if (const size_t dot = number.find_first_not_of("+-");
        dot != std::string::npos && number[dot] == '.' && number.find_first_of("iInN") == dot + 1) {
        number.erase(dot, 1);
    }
    char* end = nullptr;
    const double value = std::strtod(number.c_str(), &end);
    if (number.empty() || *end != '\0') {
        place.fail(fmt::format("expected a number, found {}", quote(text)));
    }
    const uint32_t bits = type.encode(value);
    if (type.format == nullptr && type.decode(bits) != value) {
        place.fail(fmt::format("{} holds whole numbers from {} to {}, not {}", type.name,
                               type.least(), type.most(), quote(text)));
    }
    return bits;
}

void Comparison::feed(std::string_view found) {
    const uint64_t count = found.size() / type_.size;
    if (found != expected_.substr(compared_ * type_.size, found.size())) {
        for (uint64_t index = 0; index < count; ++index) {
            const uint32_t have = bits_at(found, index, type_);
            const uint32_t want = bits_at(expected_, compared_ + index, type_);
            const bool differs =
                have != want && !(std::isnan(type_.decode(have)) && std::isnan(type_.decode(want)));
            if (differs && differing_++ == 0) {
                first_index_ = compared_ + index;
                first_bits_ = have;
            }
        }
    }
    compared_ += count;
}

std::optional<std::string> Comparison::difference(const Shape& shape) const {
    if (differing_ == 0) {
        return std::nullopt;
    }
    Shape index(shape.size());
    uint64_t rest = first_index_;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        index[axis] = rest % shape[axis];
    }
    return fmt::format("at {} it holds {}, not {}; {} of {} elements differ", format_shape(index),
                       format_element(first_bits_, type_),
                       format_element(bits_at(expected_, first_index_, type_), type_), differing_,
                       compared_);
}

}  // namespace maia
