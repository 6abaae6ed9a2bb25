// Converts and adds rows of elements between any two types, with the same bits on every host.
//
// A row is `count` dense elements, in `row_bytes(count)` bytes at any alignment. An MX row starts a
// block, and its values are those that f32 holds.
#pragma once

#include <cstdint>
#include <optional>

#include "models/numerics/data_type.hpp"

namespace maia {

/// To nearest even, or stochastic. An element's dither depends on the seeds and on its index alone,
/// so it does not matter how a row is cut up.
class Rounding {
public:
    Rounding() = default;
    static Rounding stochastic(uint64_t run_seed, uint32_t seed);

    bool is_stochastic() const { return position_.has_value(); }

    /// For the elements from `index` on.
    Rounding from(uint64_t index) const;

    Dither dither(uint64_t index) const;

private:
    std::optional<uint64_t> position_;  ///< In the sequence of SplitMix64.
};

/// Rounds each value once. A scalar type is copied to itself bit for bit.
void convert(const DataType& from, const uint8_t* source, const DataType& to, uint8_t* destination,
             uint64_t count, const Rounding& rounding = {});

/// Floats are added in f32, and the sum is rounded to `to`. To an integer, the source is converted
/// first, and the sum wraps round.
void accumulate(const DataType& from, const uint8_t* source, const DataType& to,
                uint8_t* destination, uint64_t count, const Rounding& rounding = {});

}  // namespace maia
