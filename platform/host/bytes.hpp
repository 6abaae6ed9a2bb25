// The structures that host and firmware share, as the bytes that travel.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

namespace maia {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

template <class T>
std::span<const uint8_t> bytes_of(const T& value) {
    return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <class T>
std::span<const uint8_t> bytes_of(std::span<T> values) {
    return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
}

template <class T>
std::span<uint8_t> writable_bytes_of(T& value) {
    return {reinterpret_cast<uint8_t*>(&value), sizeof value};
}

template <class T>
std::span<uint8_t> writable_bytes_of(std::span<T> values) {
    return {reinterpret_cast<uint8_t*>(values.data()), values.size_bytes()};
}

/// Whatever `bytes` is too short for is zero.
template <class T>
T from_bytes(std::span<const uint8_t> bytes) {
    T value{};
    std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof value)),
                      writable_bytes_of(value).begin());
    return value;
}

/// As files take them.
inline std::string_view text_of(std::span<const uint8_t> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace maia
