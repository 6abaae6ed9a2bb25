// The vector kernels against the scalar code. tests/system/test_conversion.py has gfloat judge
// both.
#include "models/numerics/conversion.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

namespace maia {
namespace {

using Row = std::vector<uint8_t>;

/// Random bits, a third of them with low bits cleared, which makes ties and subnormals.
Row random_row(const DataType& type, size_t count) {
    std::mt19937 random(type.code);
    Row row(type.row_bytes(count) + sizeof(uint32_t));
    for (size_t at = 0; at + sizeof(uint32_t) <= row.size(); at += sizeof(uint32_t)) {
        const uint32_t word = random() & (random() % 3 == 0 ? UINT32_MAX << random() % 32 : ~0U);
        std::memcpy(&row[at], &word, sizeof word);
    }
    row.resize(type.row_bytes(count));
    return row;
}

/// The `width` bits from bit `first` of the bytes on.
uint32_t bits_of(const uint8_t* bytes, size_t first, unsigned width) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes + first / 8, (first % 8 + width + 7) / 8);
    return (bits >> first % 8) & ((uint64_t{1} << width) - 1);
}

uint32_t code_at(const DataType& type, const Row& row, size_t index) {
    if (!type.is_mx()) {
        return bits_of(&row[type.row_bytes(index)], 0, 8 * type.scalar.size);
    }
    const unsigned width = type.block_element->bits();
    return bits_of(&row[type.row_bytes(index / 32 * 32) + 1], index % 32 * width, width);
}

uint8_t scale_at(const DataType& type, const Row& row, size_t index) {
    return row[type.row_bytes(index / 32 * 32)];
}

double value_at(const DataType& type, const Row& row, size_t index) {
    if (!type.is_mx()) {
        return type.scalar.decode(code_at(type, row, index));
    }
    const int scale = scale_at(type, row, index);
    const double value =
        std::ldexp(type.block_element->decode(code_at(type, row, index)), scale - 127);
    return scale == 0xff || std::isnan(value) ? NAN : kFloat32.decode(kFloat32.encode(value));
}

void expect_block(const DataType& to, const Row& row, size_t first, std::span<const double> values,
                  const Rounding& rounding) {
    double greatest = 0;
    for (const double value : values) {
        greatest = std::isfinite(value) ? std::max(greatest, std::abs(value)) : INFINITY;
    }
    if (std::isinf(greatest)) {
        ASSERT_EQ(scale_at(to, row, first), 0xff);
        return;
    }
    const int emax = to.code == MAIA_TYPE_MXFP8 ? 8 : 2;
    const int exponent = greatest == 0 ? -127 : std::max(std::ilogb(greatest) - emax, -127);
    ASSERT_EQ(scale_at(to, row, first), exponent + 127);
    for (size_t lane = 0; lane < 32; ++lane) {
        const double value = lane < values.size() ? std::ldexp(values[lane], -exponent) : 0;
        ASSERT_EQ(code_at(to, row, first + lane),
                  to.block_element->encode(value, rounding.dither(first + lane)));
    }
}

void expect_conversion(const DataType& from, const DataType& to, const Rounding& rounding) {
    constexpr size_t kCount = 2500;
    const Row source = random_row(from, kCount);
    Row row(to.row_bytes(kCount), 0xaa);
    convert(from, source.data(), to, row.data(), kCount, rounding);
    std::vector<double> values(kCount);
    for (size_t index = 0; index < kCount; ++index) {
        values[index] = value_at(from, source, index);
    }
    for (size_t index = 0; index < kCount; index += to.is_mx() ? 32 : 1) {
        if (to.is_mx()) {
            const size_t length = std::min<size_t>(32, kCount - index);
            ASSERT_NO_FATAL_FAILURE(
                expect_block(to, row, index, std::span(values).subspan(index, length), rounding));
        } else {
            ASSERT_EQ(code_at(to, row, index),
                      &from == &to ? code_at(from, source, index)
                                   : to.scalar.encode(values[index], rounding.dither(index)))
                << values[index];
        }
    }
}

TEST(Conversion, EqualsTheScalarCodeForEveryPairOfTypesOnEveryInstructionSet) {
    for (const int64_t targets : {int64_t{0}, int64_t{HWY_SCALAR | HWY_EMU128}}) {
        hwy::SetSupportedTargetsForTest(targets);
        for (const DataType& from : data_types()) {
            for (const DataType& to : data_types()) {
                SCOPED_TRACE(testing::Message()
                             << from.name << " to " << to.name << ' ' << targets);
                expect_conversion(from, to, {});
                expect_conversion(from, to, Rounding::stochastic(1, 2));
            }
        }
    }
}

TEST(Conversion, GivesTheSamePositiveNanForASumOnEveryHost) {
    const float addends[] = {INFINITY, -NAN, 1.5F};
    float sums[] = {-INFINITY, 1, 2};
    accumulate(float32_type(), reinterpret_cast<const uint8_t*>(addends), float32_type(),
               reinterpret_cast<uint8_t*>(sums), 3);
    EXPECT_EQ(std::bit_cast<uint32_t>(sums[0]), 0x7fc00000);
    EXPECT_EQ(std::bit_cast<uint32_t>(sums[1]), 0x7fc00000);
    EXPECT_EQ(sums[2], 3.5F);
}

}  // namespace
}  // namespace maia
