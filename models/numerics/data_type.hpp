// The types that a descriptor can name: the scalar ones, and the OCP Microscaling (MX) formats.
//
// An MX row is a sequence of blocks. Each is a byte with the scale, followed by 32 elements that
// are packed from the lowest bit up.
#pragma once

#include <maia/descriptor.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "models/numerics/scalar_type.hpp"

namespace maia {

constexpr unsigned kBlockElements = MAIA_MX_BLOCK_ELEMENTS;

/// A scale is E8M0: a power of two with this bias, or NaN.
constexpr int kScaleBias = 127;
constexpr uint8_t kNanScale = 0xff;

struct DataType {
    std::string_view name;
    maia_type code;
    const ScalarType& scalar;  ///< What one value is held in on its own: f32 for an MX type.
    const FloatFormat* block_element = nullptr;  ///< Null unless it is an MX type.

    bool is_mx() const { return block_element != nullptr; }
    bool is_integer() const { return scalar.format == nullptr; }
    uint64_t row_bytes(uint64_t count) const { return maia_row_bytes(code, count); }
};

std::span<const DataType> data_types();

/// Null if there is none such.
const DataType* find_data_type(std::string_view name);
const DataType* find_data_type(unsigned code);

const DataType& float32_type();

}  // namespace maia
