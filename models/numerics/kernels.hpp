// The vector loops under conversion.hpp. They give the same bits as FloatFormat does, on any host.
//
// Each works on whole blocks of 32 values, in a format of at most 16 bits. A code takes one byte,
// or two if it needs them. `dithers` is null, or has one for each value.
#pragma once

#include <cstddef>
#include <cstdint>

#include "models/numerics/float_format.hpp"

namespace maia::kernels {

void decode(const FloatFormat& format, const void* codes, size_t blocks, float* values);

void encode(const FloatFormat& format, const float* values, const uint32_t* dithers, size_t blocks,
            void* codes);

/// Chooses each block's MX scale and divides its values by it. With a NaN scale they become zeros.
void take_scales(const FloatFormat& element, float* values, size_t blocks, uint8_t* scales);

void apply_scales(const uint8_t* scales, size_t blocks, float* values);

/// Any NaN that results is the positive quiet one.
void add(const float* addends, size_t blocks, float* sums);

}  // namespace maia::kernels
