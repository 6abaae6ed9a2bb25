// The structures that host and firmware share, as the bytes that travel.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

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

}  // namespace maia
