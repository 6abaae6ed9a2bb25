#include "models/numerics/scalar_type.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <limits>

namespace maia {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double rounded(std::string_view name, double value) {
    const ScalarType& type = *find_scalar_type(name);
    return type.decode(type.encode(value));
}

TEST(FloatFormat, HasTheLandmarksOfTheOcpTables) {
    EXPECT_EQ(kE4m3.decode(0b0'1111'110), 448);
    EXPECT_EQ(kE4m3.decode(0b0'1111'000), 256);
    EXPECT_EQ(kE4m3.decode(0b1'0111'000), -1);
    EXPECT_EQ(kE4m3.decode(1), 0x1p-9);
    EXPECT_TRUE(std::isnan(kE4m3.decode(0b0'1111'111)));
    EXPECT_EQ(kE5m2.decode(0b0'11110'11), 57344);
    EXPECT_EQ(kE5m2.decode(0b1'11111'00), -kInfinity);
    EXPECT_EQ(kE5m2.decode(1), 0x1p-16);
    EXPECT_TRUE(std::isnan(kE5m2.decode(0b0'11111'01)));
    EXPECT_EQ(kFloat16.decode(0x7bff), 65504);
}

TEST(FloatFormat, Bfloat16IsTheTopOfAFloat) {
    for (uint32_t bits = 0; bits <= 0x7f80; ++bits) {
        ASSERT_EQ(kBfloat16.decode(bits), std::bit_cast<float>(bits << 16)) << bits;
    }
}

TEST(FloatFormat, RoundsToNearestAndTiesToEvenBetweenAllNeighbours) {
    for (const FloatFormat& format : {kE4m3, kE5m2, kFloat16, kBfloat16}) {
        const uint32_t sign = 1U << (format.exponent_bits + format.mantissa_bits);
        for (uint32_t bits = 0; std::isfinite(format.decode(bits + 1)); ++bits) {
            const double tie = (format.decode(bits) + format.decode(bits + 1)) / 2;
            ASSERT_EQ(format.encode(-format.decode(bits)), sign | bits);
            ASSERT_EQ(format.encode(std::nextafter(tie, 0)), bits);
            ASSERT_EQ(format.encode(tie), bits + bits % 2);
            ASSERT_EQ(format.encode(std::nextafter(tie, kInfinity)), bits + 1);
        }
    }
}

TEST(FloatFormat, Float32AgreesWithTheHost) {
    EXPECT_TRUE(rc::check([](int64_t mantissa) {
        const double value =
            std::ldexp(mantissa, *rc::gen::resize(100, rc::gen::inRange(-220, 140)));
        RC_ASSERT(kFloat32.encode(value) == std::bit_cast<uint32_t>(static_cast<float>(value)));
    }));
}

TEST(ScalarType, EightBitFloatsSaturate) {
    EXPECT_EQ(rounded("e4m3", 480), 448);
    EXPECT_EQ(rounded("e4m3", -kInfinity), -448);
    EXPECT_EQ(rounded("e5m2", 1e300), 57344);
    EXPECT_EQ(rounded("e5m2", kInfinity), 57344);
}

TEST(ScalarType, SixteenBitFloatsOverflowToInfinity) {
    EXPECT_EQ(rounded("f16", 65519), 65504);
    EXPECT_EQ(rounded("f16", 65520), kInfinity);
    EXPECT_EQ(rounded("bf16", -std::numeric_limits<float>::max()), -kInfinity);
}

TEST(ScalarType, NanStaysNanOrBecomesIntegerZero) {
    for (const ScalarType& type : kScalarTypes) {
        const double result = rounded(type.name, kNan);
        EXPECT_TRUE(type.format != nullptr ? std::isnan(result) : result == 0) << type.name;
    }
}

TEST(ScalarType, IntegersRoundToEvenAndSaturate) {
    EXPECT_EQ(rounded("i8", 2.5), 2);
    EXPECT_EQ(rounded("i8", -3.5), -4);
    EXPECT_EQ(rounded("i8", -200), -128);
    EXPECT_EQ(rounded("u16", -1), 0);
    EXPECT_EQ(rounded("u32", kInfinity), 4294967295.0);
    EXPECT_EQ(find_scalar_type("i16")->encode(-2), 0xfffe);
}

}  // namespace
}  // namespace maia
