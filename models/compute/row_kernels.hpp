// The inner loops of the TVP, which give the same bits on every host.
//
// They work in place. A row has room for a multiple of kLanes values, and those beyond its end are
// spoilt.
#pragma once

#include <maia/regs/descriptor.h>

#include <cstddef>
#include <span>

namespace maia::arithmetic {

/// A reduction keeps this many partial results, whatever the host's vectors hold.
constexpr size_t kLanes = 16;

/// EXP, RECIPROCAL, RSQRT or SILU.
void apply(maia_opcode opcode, std::span<float> row);

/// ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM or MINIMUM. The row is on the left.
void combine(maia_opcode opcode, std::span<float> row, const float* other);
void combine(maia_opcode opcode, std::span<float> row, float other);

/// SUM, MAX or MIN.
float reduce(maia_opcode opcode, std::span<float> row);

/// Makes every NaN the positive quiet one. Hosts differ in those that their arithmetic gives.
void settle_nans(std::span<float> row);

}  // namespace maia::arithmetic
