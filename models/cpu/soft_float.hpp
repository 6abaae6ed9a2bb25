// IEEE 754 binary32 and binary64 arithmetic in integers, with the choices that RISC-V makes: every
// NaN result is the canonical one, and tininess is detected after rounding. It never touches the
// host's floating-point unit, so it gives the same bits and flags everywhere.

#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

namespace maia::riscv {

/// Numbered as in the `frm` CSR.
enum class Rounding : uint8_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

/// The bits of the `fflags` CSR.
enum FloatFlag : uint8_t {
    kInexact = 1 << 0,
    kUnderflow = 1 << 1,
    kOverflow = 1 << 2,
    kDivideByZero = 1 << 3,
    kInvalid = 1 << 4,
};

/// What an operation reads and writes besides its operands. Flags are only ever added.
struct FloatContext {
    Rounding rounding = Rounding::kNearestEven;
    uint8_t flags = 0;
};

/// The operations on the encodings of `Host`, which is float or double.
template <typename Host>
struct SoftFloat {
    using Bits = std::conditional_t<sizeof(Host) == 4, uint32_t, uint64_t>;
    /// The encoding of the other of the two formats.
    using OtherBits = std::conditional_t<sizeof(Host) == 4, uint64_t, uint32_t>;

    static constexpr int kFractionBits = std::numeric_limits<Host>::digits - 1;
    static constexpr int kBias = std::numeric_limits<Host>::max_exponent - 1;
    static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
    static constexpr Bits kSmallestNormal = Bits{1} << kFractionBits;
    static constexpr Bits kInfinity = kSign - kSmallestNormal;
    static constexpr Bits kQuiet = kSmallestNormal / 2;
    static constexpr Bits kCanonicalNan = kInfinity | kQuiet;

    static Bits add(Bits a, Bits b, FloatContext& context);
    static Bits subtract(Bits a, Bits b, FloatContext& context);
    static Bits multiply(Bits a, Bits b, FloatContext& context);
    static Bits divide(Bits a, Bits b, FloatContext& context);
    static Bits square_root(Bits a, FloatContext& context);
    /// a * b + c, rounded once.
    static Bits multiply_add(Bits a, Bits b, Bits c, FloatContext& context);

    /// These prefer a number to a NaN, and take -0 to be below +0.
    static Bits minimum(Bits a, Bits b, FloatContext& context);
    static Bits maximum(Bits a, Bits b, FloatContext& context);

    static bool equal(Bits a, Bits b, FloatContext& context);
    static bool less(Bits a, Bits b, FloatContext& context);
    static bool less_or_equal(Bits a, Bits b, FloatContext& context);
    /// The one-bit mask that `fclass` gives.
    static unsigned classify(Bits a);

    /// Rounds to an integer in [lowest, highest], saturating; a NaN gives `highest`.
    static uint64_t to_integer(Bits a, int64_t lowest, uint64_t highest, FloatContext& context);
    static Bits from_integer(bool negative, uint64_t magnitude, FloatContext& context);
    static Bits from_other_format(OtherBits a, FloatContext& context);
};

extern template struct SoftFloat<float>;
extern template struct SoftFloat<double>;

}  // namespace maia::riscv
