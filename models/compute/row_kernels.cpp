#include "models/compute/row_kernels.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "models/compute/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/compute/row_kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/compute/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace maia::arithmetic::HWY_NAMESPACE {

using Words = hn::RebindToUnsigned<Floats>;
using Limits = std::numeric_limits<float>;

HWY_INLINE Vector all(float value) {
    return hn::Set(Floats(), value);
}

/// 2^n, where n is in the low bits of `biased` with the bias of an exponent.
HWY_INLINE Vector power_of_two(hn::Vec<Words> biased) {
    return hn::BitCast(Floats(), hn::ShiftLeft<Limits::digits - 1>(biased));
}

/// e^x = 2^n e^r, with n whole and |r| <= ln(2) / 2. Eight terms of the series give e^r.
HWY_INLINE Vector exponential(Vector x) {
    constexpr float kLn2 = std::numbers::ln2_v<float>;
    constexpr auto kLn2Rest = static_cast<float>(std::numbers::ln2 - double{kLn2});
    // Beyond these the result is zero or infinite. A NaN passes.
    x = hn::IfThenElse(hn::Lt(x, all(-105)), all(-105), x);
    x = hn::IfThenElse(hn::Gt(x, all(89)), all(89), x);

    // The sum is rounded to a whole number, and has n plus two biases in its low bits.
    const Vector shifter = all(0x1.8p23F + 2 * (Limits::max_exponent - 1));
    const Vector shifted = fused(x, all(std::numbers::log2e_v<float>), shifter);
    const Vector n = hn::Sub(shifted, shifter);
    const Vector r = fused(n, all(-kLn2Rest), fused(n, all(-kLn2), x));
    Vector series = all(1.0F / 5040);
#pragma GCC unroll 7
    for (const float factor : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
        series = fused(series, r, all(factor));
    }
    // In two halves, since 2^n itself may be out of range.
    const auto both = hn::And(hn::BitCast(Words(), shifted), hn::Set(Words(), 0x1ff));
    const auto half = hn::ShiftRight<1>(both);
    return hn::Mul(hn::Mul(series, power_of_two(half)), power_of_two(hn::Sub(both, half)));
}

/// As IEEE 754's maximum and minimum: -0 is less than +0, and a NaN gives a NaN.
template <bool kGreater>
HWY_INLINE Vector extreme(Vector a, Vector b) {
    const Vector tie = kGreater ? hn::And(a, b) : hn::Or(a, b);
    Vector result = hn::IfThenElse(hn::Eq(a, b), tie, all(Limits::quiet_NaN()));
    result = hn::IfThenElse(hn::Gt(a, b), kGreater ? a : b, result);
    return hn::IfThenElse(hn::Lt(a, b), kGreater ? b : a, result);
}

HWY_INLINE Vector unary(maia_opcode opcode, Vector x) {
    switch (opcode) {
        case MAIA_OPCODE_EXP: return exponential(x);
        case MAIA_OPCODE_RECIPROCAL: return hn::Div(all(1), x);
        case MAIA_OPCODE_RSQRT: return hn::Div(all(1), hn::Sqrt(x));
        default: return hn::Div(x, hn::Add(all(1), exponential(hn::Neg(x))));
    }
}

HWY_INLINE Vector binary(maia_opcode opcode, Vector a, Vector b) {
    switch (opcode) {
        case MAIA_OPCODE_ADD: return hn::Add(a, b);
        case MAIA_OPCODE_SUBTRACT: return hn::Sub(a, b);
        case MAIA_OPCODE_MULTIPLY: return hn::Mul(a, b);
        case MAIA_OPCODE_DIVIDE: return hn::Div(a, b);
        case MAIA_OPCODE_MAXIMUM: return extreme<true>(a, b);
        default: return extreme<false>(a, b);
    }
}

void apply_to_row(maia_opcode opcode, float* row, size_t count) {
    for (size_t at = 0; at < count; at += kWidth) {
        hn::StoreU(unary(opcode, hn::LoadU(Floats(), row + at)), Floats(), row + at);
    }
}

/// `step` is 1, or 0 to use the first kLanes of `other` throughout.
void combine_rows(maia_opcode opcode, float* row, size_t count, const float* other, size_t step) {
    for (size_t at = 0; at < count; at += kWidth) {
        const Vector right = hn::LoadU(Floats(), other + at * step);
        hn::StoreU(binary(opcode, hn::LoadU(Floats(), row + at), right), Floats(), row + at);
    }
}

/// Each of the first kLanes values takes in every kLanes-th after it. `count` is a multiple.
void fold_row(maia_opcode opcode, const float* row, size_t count, float* lanes) {
    for (size_t lane = 0; lane < kLanes; lane += kWidth) {
        Vector result = hn::LoadU(Floats(), row + lane);
        for (size_t at = kLanes + lane; at < count; at += kLanes) {
            result = binary(opcode, result, hn::LoadU(Floats(), row + at));
        }
        hn::StoreU(result, Floats(), lanes + lane);
    }
}

void settle_row(float* row, size_t count) {
    for (size_t at = 0; at < count; at += kWidth) {
        const Vector x = hn::LoadU(Floats(), row + at);
        hn::StoreU(hn::IfThenElse(hn::Eq(x, x), x, all(Limits::quiet_NaN())), Floats(), row + at);
    }
}

}  // namespace maia::arithmetic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace maia::arithmetic {

HWY_EXPORT(apply_to_row);
HWY_EXPORT(combine_rows);
HWY_EXPORT(fold_row);
HWY_EXPORT(settle_row);

void apply(maia_opcode opcode, std::span<float> row) {
    HWY_DYNAMIC_DISPATCH(apply_to_row)(opcode, row.data(), row.size());
}

void combine(maia_opcode opcode, std::span<float> row, const float* other) {
    HWY_DYNAMIC_DISPATCH(combine_rows)(opcode, row.data(), row.size(), other, 1);
}

void combine(maia_opcode opcode, std::span<float> row, float other) {
    std::array<float, kLanes> lanes;
    lanes.fill(other);
    HWY_DYNAMIC_DISPATCH(combine_rows)(opcode, row.data(), row.size(), lanes.data(), 0);
}

float reduce(maia_opcode opcode, std::span<float> row) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const auto [step, neutral] = opcode == MAIA_OPCODE_SUM ? std::pair(MAIA_OPCODE_ADD, -0.0F)
                                 : opcode == MAIA_OPCODE_MAX
                                     ? std::pair(MAIA_OPCODE_MAXIMUM, -kInfinity)
                                     : std::pair(MAIA_OPCODE_MINIMUM, kInfinity);
    const size_t count = (row.size() + kLanes - 1) / kLanes * kLanes;
    std::fill(row.data() + row.size(), row.data() + count, neutral);
    std::array<float, 2 * kLanes> lanes{};
    HWY_DYNAMIC_DISPATCH(fold_row)(step, row.data(), count, lanes.data());
    for (size_t half = kLanes / 2; half != 0; half /= 2) {
        combine(step, std::span(lanes).first(half), &lanes[half]);
    }
    return lanes[0];
}

void settle_nans(std::span<float> row) {
    HWY_DYNAMIC_DISPATCH(settle_row)(row.data(), row.size());
}

}  // namespace maia::arithmetic
#endif
