#include "platform/program/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "models/numerics/conversion.hpp"

namespace maia {

namespace {

uint8_t* byte_at(std::string& bytes, uint64_t offset) {
    return reinterpret_cast<uint8_t*>(bytes.data()) + offset;
}

/// Rows follow each other without a seam, unless they end in a short MX block.
bool has_seams(const DataType& type, uint64_t row) {
    return type.is_mx() && row % kBlockElements != 0;
}

uint32_t bits_at(std::string_view elements, uint64_t index, const ScalarType& type) {
    uint32_t bits = 0;
    std::memcpy(&bits, &elements[index * type.size], type.size);
    return bits;
}

std::string format_element(uint32_t bits, const ScalarType& type) {
    const double value = type.decode(bits);
    return type.format != nullptr ? fmt::format("{}", static_cast<float>(value))
                                  : fmt::format("{}", static_cast<int64_t>(value));
}

}  // namespace

const DataType& numpy_type(const DataType& type) {
    return type.is_integer() || type.code == MAIA_TYPE_F16 ? type : float32_type();
}

Dtype dtype_of(const DataType& type) {
    const ScalarType& scalar = numpy_type(type).scalar;
    return {!type.is_integer() ? 'f' : scalar.is_signed ? 'i' : 'u', scalar.size};
}

std::string from_numpy(std::string elements, const DataType& type, uint64_t row) {
    const DataType& from = numpy_type(type);
    if (&from == &type) {
        return elements;
    }
    const uint64_t count = elements.size() / from.scalar.size;
    const uint64_t length = has_seams(type, row) ? row : count;
    std::string bytes(count / length * type.row_bytes(length), '\0');
    for (uint64_t number = 0; number < count / length; ++number) {
        convert(from, byte_at(elements, number * from.row_bytes(length)), type,
                byte_at(bytes, number * type.row_bytes(length)), length);
    }
    return bytes;
}

std::string to_numpy(std::string bytes, const DataType& type, uint64_t row, uint64_t offset) {
    const DataType& to = numpy_type(type);
    if (&to == &type) {
        return bytes;
    }
    const auto elements_in = [&type](uint64_t size) {
        return size / type.row_bytes(1) * (type.is_mx() ? kBlockElements : 1);
    };
    std::string elements;
    for (uint64_t done = 0; done < bytes.size();) {
        uint64_t count = elements_in(bytes.size() - done);
        if (has_seams(type, row)) {
            count = std::min(count, row - elements_in((offset + done) % type.row_bytes(row)));
        }
        const size_t end = elements.size();
        elements.resize(end + to.row_bytes(count));
        convert(type, byte_at(bytes, done), to, byte_at(elements, end), count);
        done += type.row_bytes(count);
    }
    return elements;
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
