// Soft float against the host's floating-point unit, in the four rounding modes that it has, and
// against arithmetic for the fifth and for the choices that are RISC-V's own.

#include "models/cpu/soft_float.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <random>

namespace maia::riscv {
namespace {

constexpr std::pair<Rounding, int> kHostModes[] = {{Rounding::kNearestEven, FE_TONEAREST},
                                                   {Rounding::kTowardZero, FE_TOWARDZERO},
                                                   {Rounding::kDown, FE_DOWNWARD},
                                                   {Rounding::kUp, FE_UPWARD}};

uint8_t host_flags() {
    const auto flag = [](int host, FloatFlag ours) { return fetestexcept(host) != 0 ? ours : 0; };
    return flag(FE_INEXACT, kInexact) | flag(FE_UNDERFLOW, kUnderflow) |
           flag(FE_OVERFLOW, kOverflow) | flag(FE_DIVBYZERO, kDivideByZero) |
           flag(FE_INVALID, kInvalid);
}

template <typename Host>
class AgainstHost : public testing::Test {
protected:
    using Soft = SoftFloat<Host>;
    using Bits = typename Soft::Bits;

    /// Favours the ends of the range, neighbouring exponents, and long runs of ones and zeros.
    Bits operand() {
        constexpr int kBias = Soft::kBias;
        const int centres[] = {0, kBias / 2, kBias, kBias, kBias + kBias / 2, 2 * kBias + 1};
        const int spread = random_() % 2 == 0 ? 2 : 60;
        const int exponent = std::clamp<int>(
            centres[random_() % 6] + random_() % (2 * spread + 1) - spread, 0, 2 * kBias + 1);
        const uint64_t fractions[] = {random_(), 0, UINT64_MAX, UINT64_MAX << random_() % 64,
                                      uint64_t{1} << random_() % 64};
        return (random_() & Soft::kSign) | static_cast<Bits>(exponent) << Soft::kFractionBits |
               fractions[random_() % 5] % Soft::kSmallestNormal;
    }

    template <typename OnHost, typename InSoftware>
    void compare(OnHost on_host, InSoftware in_software) {
        for (int trial = 0; trial < 40'000; ++trial) {
            const auto [rounding, host_mode] = kHostModes[trial % 4];
            const Bits a = operand();
            const Bits b = operand();
            // Sometimes nearly -a * b, so that a fused sum cancels.
            const Host product = std::bit_cast<Host>(a) * std::bit_cast<Host>(b);
            const Bits c = trial % 3 == 0 ? std::bit_cast<Bits>(-product) : operand();

            const volatile Host x = std::bit_cast<Host>(a);
            const volatile Host y = std::bit_cast<Host>(b);
            const volatile Host z = std::bit_cast<Host>(c);
            fesetround(host_mode);
            feclearexcept(FE_ALL_EXCEPT);
            const volatile Host result = on_host(x, y, z);
            const uint8_t flags = host_flags();
            fesetround(FE_TONEAREST);

            FloatContext context{rounding};
            const Bits actual = in_software(a, b, c, context);
            const Bits expected =
                std::isnan(result) ? Soft::kCanonicalNan : std::bit_cast<Bits>(Host{result});
            // IEEE 754 leaves it open whether such a result is tiny, and 0 * inf + NaN invalid.
            const int open = (expected & ~Soft::kSign) == Soft::kSmallestNormal ? kUnderflow
                             : std::isnan(z)                                    ? kInvalid
                                                                                : 0;
            ASSERT_EQ(std::pair(actual, context.flags | open), std::pair(expected, flags | open))
                << std::hex << a << ' ' << b << ' ' << c << " in mode " << trial % 4;
        }
    }

private:
    std::mt19937_64 random_{1};
};

using Formats = testing::Types<float, double>;
TYPED_TEST_SUITE(AgainstHost, Formats);

TYPED_TEST(AgainstHost, Add) {
    this->compare(
        [](auto a, auto b, auto) { return a + b; },
        [](auto a, auto b, auto, auto& in) { return SoftFloat<TypeParam>::add(a, b, in); });
}

TYPED_TEST(AgainstHost, Multiply) {
    this->compare(
        [](auto a, auto b, auto) { return a * b; },
        [](auto a, auto b, auto, auto& in) { return SoftFloat<TypeParam>::multiply(a, b, in); });
}

TYPED_TEST(AgainstHost, Divide) {
    this->compare(
        [](auto a, auto b, auto) { return a / b; },
        [](auto a, auto b, auto, auto& in) { return SoftFloat<TypeParam>::divide(a, b, in); });
}

TYPED_TEST(AgainstHost, SquareRoot) {
    this->compare(
        [](auto a, auto, auto) { return std::sqrt(a); },
        [](auto a, auto, auto, auto& in) { return SoftFloat<TypeParam>::square_root(a, in); });
}

TYPED_TEST(AgainstHost, MultiplyAdd) {
    this->compare([](auto a, auto b, auto c) { return std::fma(a, b, c); },
                  SoftFloat<TypeParam>::multiply_add);
}

TYPED_TEST(AgainstHost, FromInteger) {
    using Word = typename SoftFloat<TypeParam>::Bits;
    this->compare([](auto a, auto, auto) { return static_cast<TypeParam>(std::bit_cast<Word>(a)); },
                  [](auto a, auto, auto, auto& in) {
                      return SoftFloat<TypeParam>::from_integer(false, a, in);
                  });
}

using Single = SoftFloat<float>;
using Double = SoftFloat<double>;

uint64_t bits(double value) {
    return std::bit_cast<uint64_t>(value);
}

TEST(SoftFloatRules, NearestAwayTakesTiesAwayFromZero) {
    FloatContext away{Rounding::kNearestAway};
    EXPECT_EQ(Double::add(bits(1), bits(0x1p-53), away), bits(1 + 0x1p-52));
    EXPECT_EQ(Double::add(bits(-1), bits(-0x1p-53), away), bits(-1 - 0x1p-52));
    EXPECT_EQ(Double::add(bits(1), bits(0x1.fp-54), away), bits(1));
    EXPECT_EQ(Double::to_integer(bits(-2.5), INT32_MIN, INT32_MAX, away), -3);
    EXPECT_EQ(away.flags, kInexact);
}

TEST(SoftFloatRules, TininessIsDetectedAfterRounding) {
    FloatContext context;
    EXPECT_EQ(Single::from_other_format(bits(0x1.ffffffp-127), context), Single::kSmallestNormal);
    EXPECT_EQ(context.flags, kInexact);
    EXPECT_EQ(Single::from_other_format(bits(0x1.fffffep-127), context), Single::kSmallestNormal);
    EXPECT_EQ(context.flags, kInexact | kUnderflow);
}

TEST(SoftFloatRules, ZeroTimesInfinityIsInvalidEvenWithAQuietNanToAdd) {
    FloatContext context;
    Double::multiply_add(0, Double::kInfinity, Double::kCanonicalNan, context);
    EXPECT_EQ(context.flags, kInvalid);
}

TEST(SoftFloatRules, ConversionsToIntegersSaturate) {
    FloatContext context{Rounding::kTowardZero};
    EXPECT_EQ(Double::to_integer(bits(-0.9), 0, UINT32_MAX, context), 0);
    EXPECT_EQ(Double::to_integer(bits(-0x1p63), INT64_MIN, INT64_MAX, context), INT64_MIN);
    EXPECT_EQ(context.flags, kInexact);
    context.flags = 0;
    EXPECT_EQ(Double::to_integer(bits(-1.5), 0, UINT32_MAX, context), 0);
    EXPECT_EQ(Double::to_integer(bits(0x1p63), INT64_MIN, INT64_MAX, context), INT64_MAX);
    EXPECT_EQ(Double::to_integer(bits(-NAN), INT32_MIN, INT32_MAX, context), INT32_MAX);
    EXPECT_EQ(context.flags, kInvalid);
}

}  // namespace
}  // namespace maia::riscv
