// Each operation deals with its special operands, computes the result in 128 bits, exactly or with
// a sticky lowest bit, and leaves the rest to `round_to`.

#include "models/cpu/soft_float.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace maia::riscv {
namespace {

using Wide = unsigned __int128;

/// The finite number significand * 2^exponent.
struct Number {
    bool negative;
    int exponent;
    Wide significand;
};

int bit_width(Wide value) {
    const auto high = static_cast<uint64_t>(value >> 64);
    return high != 0 ? 128 - std::countl_zero(high)
                     : 64 - std::countl_zero(static_cast<uint64_t>(value));
}

/// The same number, with a significand widened to `bits` bits.
Number widened(Number n, int bits) {
    const int shift = bits - bit_width(n.significand);
    return {n.negative, n.exponent - shift, n.significand << shift};
}

/// Shifts right, keeping in the lowest bit whether anything was lost.
Wide shift_sticky(Wide value, int shift) {
    if (shift >= 128) {
        return value != 0 ? 1 : 0;
    }
    return value >> shift | ((value >> shift << shift) != value ? 1 : 0);
}

struct Rounded {
    Wide units;
    bool inexact;
};

/// The magnitude of `n` as a whole number of units of 2^exponent.
Rounded round_to_units(const Number& n, int exponent, Rounding rounding) {
    const int shift = exponent - n.exponent - 2;
    const Wide quarters = shift > 0 ? shift_sticky(n.significand, shift) : n.significand << -shift;
    const Wide units = quarters >> 2;
    const auto rest = static_cast<unsigned>(quarters & 3);
    bool up = false;
    switch (rounding) {
        case Rounding::kNearestEven: up = rest > 2 || (rest == 2 && (units & 1) != 0); break;
        case Rounding::kNearestAway: up = rest >= 2; break;
        case Rounding::kDown: up = rest != 0 && n.negative; break;
        case Rounding::kUp: up = rest != 0 && !n.negative; break;
        case Rounding::kTowardZero: break;
    }
    return {units + (up ? 1 : 0), rest != 0};
}

/// An encoding, taken apart.
template <typename Host>
struct Operand {
    using Format = SoftFloat<Host>;

    explicit Operand(typename Format::Bits bits)
        : negative((bits & Format::kSign) != 0), magnitude(bits & ~Format::kSign) {}

    bool zero() const { return magnitude == 0; }
    bool infinite() const { return magnitude == Format::kInfinity; }
    bool nan() const { return magnitude > Format::kInfinity; }
    bool signalling() const { return nan() && (magnitude & Format::kQuiet) == 0; }

    Number number() const {
        const int biased = std::max(static_cast<int>(magnitude >> Format::kFractionBits), 1);
        return {negative, biased - Format::kBias - Format::kFractionBits,
                magnitude - (biased - 1) * Format::kSmallestNormal};
    }

    /// An integer that orders numbers as they are ordered, with the two zeros equal.
    int64_t rank() const { return static_cast<int64_t>(magnitude) * (negative ? -1 : 1); }

    bool negative;
    typename Format::Bits magnitude;
};

template <typename Host>
auto with_sign(bool negative, typename SoftFloat<Host>::Bits magnitude) {
    return negative ? magnitude | SoftFloat<Host>::kSign : magnitude;
}

template <typename Host>
auto not_a_number(bool invalid, FloatContext& context) {
    context.flags |= invalid ? kInvalid : 0;
    return SoftFloat<Host>::kCanonicalNan;
}

template <typename Host>
typename SoftFloat<Host>::Bits round_to(const Number& n, FloatContext& context) {
    using Format = SoftFloat<Host>;
    constexpr int kLeastUnit = 1 - Format::kBias - Format::kFractionBits;
    if (n.significand == 0) {
        return with_sign<Host>(n.negative, 0);
    }
    const int ideal_unit = n.exponent + bit_width(n.significand) - 1 - Format::kFractionBits;
    const int unit = std::max(ideal_unit, kLeastUnit);
    const auto [units, inexact] = round_to_units(n, unit, context.rounding);
    // The leading bit of `units`, and any carry out of it, land in the exponent field.
    const Wide magnitude = (static_cast<Wide>(unit - kLeastUnit) << Format::kFractionBits) + units;

    if (magnitude >= Format::kInfinity) {
        context.flags |= kOverflow | kInexact;
        const bool inward = context.rounding == Rounding::kTowardZero ||
                            context.rounding == (n.negative ? Rounding::kUp : Rounding::kDown);
        return with_sign<Host>(n.negative, Format::kInfinity - (inward ? 1 : 0));
    }
    if (inexact) {
        context.flags |= kInexact;
        // Tiny: below the smallest normal number even when rounded to full precision.
        if (ideal_unit < kLeastUnit - 1 ||
            (ideal_unit < kLeastUnit &&
             round_to_units(n, ideal_unit, context.rounding).units < 2 * Format::kSmallestNormal)) {
            context.flags |= kUnderflow;
        }
    }
    return with_sign<Host>(n.negative, magnitude);
}

Number sum(Number a, Number b, Rounding rounding) {
    if (a.significand != 0 && b.significand != 0) {
        // A product has at most 106 bits, so aligning loses some only where little can cancel.
        a = widened(a, 126);
        b = widened(b, 126);
        if (a.exponent < b.exponent) {
            std::swap(a, b);
        }
        b = {b.negative, a.exponent, shift_sticky(b.significand, a.exponent - b.exponent)};
    }
    if (a.significand < b.significand) {
        std::swap(a, b);
    }
    if (a.negative == b.negative) {
        return {a.negative, a.exponent, a.significand + b.significand};
    }
    const Wide difference = a.significand - b.significand;
    return {difference == 0 ? rounding == Rounding::kDown : a.negative, a.exponent, difference};
}

Number product(const Number& a, const Number& b) {
    return {a.negative != b.negative, a.exponent + b.exponent, a.significand * b.significand};
}

/// The integer square root, with a sticky lowest bit.
Wide sticky_root(Wide value) {
    Wide root = 0;
    for (Wide bit = Wide{1} << 126; bit != 0; bit >>= 2) {
        const Wide trial = root + bit;
        root >>= 1;
        if (value >= trial) {
            value -= trial;
            root += bit;
        }
    }
    return root | (value != 0 ? 1 : 0);
}

template <typename Host, typename Bits>
Bits pick(Bits a, Bits b, bool lesser, FloatContext& context) {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    if (x.nan() || y.nan()) {
        const Bits nan = not_a_number<Host>(x.signalling() || y.signalling(), context);
        return !x.nan() ? a : !y.nan() ? b : nan;
    }
    const bool a_is_less = x.rank() == y.rank() ? x.negative : x.rank() < y.rank();
    return a_is_less == lesser ? a : b;
}

/// Whether neither is a NaN, as an ordering comparison requires.
template <typename Host>
bool ordered(const Operand<Host>& x, const Operand<Host>& y, FloatContext& context) {
    context.flags |= x.nan() || y.nan() ? kInvalid : 0;
    return !x.nan() && !y.nan();
}

}  // namespace

template <typename Host>
auto SoftFloat<Host>::add(Bits a, Bits b, FloatContext& context) -> Bits {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    if (x.nan() || y.nan()) {
        return not_a_number<Host>(x.signalling() || y.signalling(), context);
    }
    if (x.infinite()) {
        return b == (a ^ kSign) ? not_a_number<Host>(true, context) : a;
    }
    if (y.infinite()) {
        return b;
    }
    return round_to<Host>(sum(x.number(), y.number(), context.rounding), context);
}

template <typename Host>
auto SoftFloat<Host>::subtract(Bits a, Bits b, FloatContext& context) -> Bits {
    return add(a, b ^ kSign, context);
}

template <typename Host>
auto SoftFloat<Host>::multiply(Bits a, Bits b, FloatContext& context) -> Bits {
    // Adding a zero of the product's own sign changes nothing in any rounding mode.
    return multiply_add(a, b, (a ^ b) & kSign, context);
}

template <typename Host>
auto SoftFloat<Host>::multiply_add(Bits a, Bits b, Bits c, FloatContext& context) -> Bits {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    const Operand<Host> z(c);
    if ((x.infinite() && y.zero()) || (x.zero() && y.infinite())) {
        return not_a_number<Host>(true, context);
    }
    if (x.nan() || y.nan() || z.nan()) {
        return not_a_number<Host>(x.signalling() || y.signalling() || z.signalling(), context);
    }
    if (x.infinite() || y.infinite()) {
        return add(with_sign<Host>(x.negative != y.negative, kInfinity), c, context);
    }
    if (z.infinite()) {
        return c;
    }
    return round_to<Host>(sum(product(x.number(), y.number()), z.number(), context.rounding),
                          context);
}

template <typename Host>
auto SoftFloat<Host>::divide(Bits a, Bits b, FloatContext& context) -> Bits {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    const bool negative = x.negative != y.negative;
    if (x.nan() || y.nan()) {
        return not_a_number<Host>(x.signalling() || y.signalling(), context);
    }
    if ((x.infinite() && y.infinite()) || (x.zero() && y.zero())) {
        return not_a_number<Host>(true, context);
    }
    if (x.infinite() || y.zero()) {
        context.flags |= x.infinite() ? 0 : kDivideByZero;
        return with_sign<Host>(negative, kInfinity);
    }
    if (x.zero() || y.infinite()) {
        return with_sign<Host>(negative, 0);
    }
    const Number dividend = widened(x.number(), 126);
    const Number divisor = widened(y.number(), 64);
    const Wide quotient = dividend.significand / divisor.significand;
    const Wide sticky = quotient * divisor.significand != dividend.significand ? 1 : 0;
    return round_to<Host>({negative, dividend.exponent - divisor.exponent, quotient | sticky},
                          context);
}

template <typename Host>
auto SoftFloat<Host>::square_root(Bits a, FloatContext& context) -> Bits {
    const Operand<Host> x(a);
    if (x.nan()) {
        return not_a_number<Host>(x.signalling(), context);
    }
    if (x.zero() || a == kInfinity) {
        return a;
    }
    if (x.negative) {
        return not_a_number<Host>(true, context);
    }
    Number n = widened(x.number(), 124);
    if (n.exponent % 2 != 0) {
        n = widened(n, 125);
    }
    return round_to<Host>({false, n.exponent / 2, sticky_root(n.significand)}, context);
}

template <typename Host>
auto SoftFloat<Host>::minimum(Bits a, Bits b, FloatContext& context) -> Bits {
    return pick<Host>(a, b, true, context);
}

template <typename Host>
auto SoftFloat<Host>::maximum(Bits a, Bits b, FloatContext& context) -> Bits {
    return pick<Host>(a, b, false, context);
}

template <typename Host>
bool SoftFloat<Host>::equal(Bits a, Bits b, FloatContext& context) {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    context.flags |= x.signalling() || y.signalling() ? kInvalid : 0;
    return !x.nan() && x.rank() == y.rank();
}

template <typename Host>
bool SoftFloat<Host>::less(Bits a, Bits b, FloatContext& context) {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    return ordered(x, y, context) && x.rank() < y.rank();
}

template <typename Host>
bool SoftFloat<Host>::less_or_equal(Bits a, Bits b, FloatContext& context) {
    const Operand<Host> x(a);
    const Operand<Host> y(b);
    return ordered(x, y, context) && x.rank() <= y.rank();
}

template <typename Host>
unsigned SoftFloat<Host>::classify(Bits a) {
    const Operand<Host> x(a);
    if (x.nan()) {
        return x.signalling() ? 1U << 8 : 1U << 9;
    }
    // Bits 0 to 7 run from negative infinity through the two zeros to positive infinity.
    const int size = x.zero() ? 0 : x.magnitude < kSmallestNormal ? 1 : x.infinite() ? 3 : 2;
    return 1U << (x.negative ? 3 - size : 4 + size);
}

template <typename Host>
uint64_t SoftFloat<Host>::to_integer(Bits a, int64_t lowest, uint64_t highest,
                                     FloatContext& context) {
    const Operand<Host> x(a);
    const bool negative = x.negative && !x.nan();
    const uint64_t limit = negative ? -static_cast<uint64_t>(lowest) : highest;
    // Infinities and NaNs have the largest exponent of all.
    if (const Number n = x.number(); n.exponent < 64) {
        if (const auto [units, inexact] = round_to_units(n, 0, context.rounding); units <= limit) {
            context.flags |= inexact ? kInexact : 0;
            return static_cast<uint64_t>(negative ? -units : units);
        }
    }
    context.flags |= kInvalid;
    return negative ? lowest : highest;
}

template <typename Host>
auto SoftFloat<Host>::from_integer(bool negative, uint64_t magnitude, FloatContext& context)
    -> Bits {
    return round_to<Host>({negative, 0, magnitude}, context);
}

template <typename Host>
auto SoftFloat<Host>::from_other_format(OtherBits a, FloatContext& context) -> Bits {
    const Operand<std::conditional_t<sizeof(Host) == 4, double, float>> x(a);
    if (x.nan()) {
        return not_a_number<Host>(x.signalling(), context);
    }
    return x.infinite() ? with_sign<Host>(x.negative, kInfinity)
                        : round_to<Host>(x.number(), context);
}

template struct SoftFloat<float>;
template struct SoftFloat<double>;

}  // namespace maia::riscv
