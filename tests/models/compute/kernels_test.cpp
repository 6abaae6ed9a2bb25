// Every instruction set that this host can run must give the same bits.

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <random>

#include "models/compute/matrix_kernels.hpp"
#include "models/compute/row_kernels.hpp"

namespace maia::arithmetic {
namespace {

constexpr int64_t kPortable = HWY_SCALAR | HWY_EMU128;

/// Calls `check` with each target in turn as the best one, and last with the portable code.
void on_every_target(const std::function<void()>& check) {
    for (int64_t targets = hwy::SupportedTargets(); (targets & kPortable) != 0;
         targets &= targets - 1) {
        SCOPED_TRACE(hwy::TargetName(targets & -targets));
        hwy::SetSupportedTargetsForTest(targets | kPortable);
        check();
    }
    hwy::SetSupportedTargetsForTest(0);
}

std::vector<uint32_t> bits_of(std::span<const float> values) {
    std::vector<uint32_t> bits(values.size());
    std::ranges::transform(values, bits.begin(),
                           [](float x) { return std::bit_cast<uint32_t>(x); });
    return bits;
}

std::vector<float> ordinary_values(size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return std::normal_distribution<float>(0, 30)(random); });
    return values;
}

/// With NaNs of all kinds, infinities, zeros and subnormals among them.
std::vector<float> wild_values(size_t count, unsigned seed) {
    constexpr std::array kSpecials{0.0F, -0.0F, INFINITY, -INFINITY, 1e-40F, -NAN};
    std::mt19937 random(seed);
    std::vector<float> values = ordinary_values(count, seed);
    for (size_t index = 0; index + 1 < count; index += 3) {
        values[index] = std::bit_cast<float>(static_cast<uint32_t>(random()));
        values[index + 1] = kSpecials[random() % kSpecials.size()];
    }
    return values;
}

std::vector<const float*> rows_in(const std::vector<float>& values, size_t length) {
    std::vector<const float*> rows;
    for (size_t at = 0; at < values.size(); at += length) {
        rows.push_back(&values[at]);
    }
    return rows;
}

void check_product(size_t rows, size_t columns, size_t depth, bool is_transposed,
                   void (*kernel)(const Product&, const float* const*)) {
    const std::vector<float> a = ordinary_values(rows * depth, 1);
    const std::vector<float> b = ordinary_values(kPanelColumns * depth, 2);
    const std::vector<float> start = ordinary_values(rows * kPanelColumns, 3);
    std::vector<float> wanted;
    for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; ++column) {
            float sum = start[row * kPanelColumns + column];
            for (size_t at = 0; at < depth; ++at) {
                const size_t in_b =
                    is_transposed ? at * kPanelColumns + column : column * depth + at;
                sum = std::fma(a[row * depth + at], b[in_b], sum);
            }
            wanted.push_back(sum);
        }
    }
    on_every_target([&] {
        std::vector<float> c = start;
        kernel({rows_in(a, depth).data(), c.data(), kPanelColumns, rows, columns, depth},
               rows_in(b, is_transposed ? kPanelColumns : depth).data());
        for (size_t row = 0; row < rows; ++row) {
            ASSERT_EQ(bits_of({&c[row * kPanelColumns], columns}),
                      bits_of({&wanted[row * columns], columns}));
        }
    });
}

TEST(Kernels, ProductsAreChainsOfFusedMultiplyAddsOnEveryTarget) {
    for (const size_t depth : {1, 4, 39, 512}) {
        for (const size_t columns : {1, 17, 64}) {
            check_product(9, columns, depth, false, add_product);
            check_product(9, columns, depth, true, add_product_of_transposed);
        }
        check_product(1, kRowPanelColumns, depth, false, add_row_product);
    }
}

/// `work` changes a row, of which it is given a fresh copy on each target.
void expect_same_on_every_target(const std::vector<float>& values,
                                 const std::function<void(std::span<float>)>& work) {
    std::vector<std::vector<uint32_t>> results;
    on_every_target([&] {
        std::vector<float> room = values;
        room.resize(values.size() + kLanes);
        const std::span row(room.data(), values.size());
        work(row);
        settle_nans(row);
        results.push_back(bits_of(row));
        EXPECT_EQ(results.back(), results.front());
    });
    EXPECT_NE(results.at(0), bits_of(values));
}

TEST(Kernels, FunctionsGiveTheSameBitsOnEveryTarget) {
    for (const maia_opcode opcode :
         {MAIA_OPCODE_EXP, MAIA_OPCODE_RECIPROCAL, MAIA_OPCODE_RSQRT, MAIA_OPCODE_SILU}) {
        expect_same_on_every_target(wild_values(30'001, opcode),
                                    [=](std::span<float> row) { apply(opcode, row); });
    }
}

TEST(Kernels, ArithmeticGivesTheSameBitsOnEveryTarget) {
    const std::vector<float> other = wild_values(4000, 0);
    for (const maia_opcode opcode :
         {MAIA_OPCODE_ADD, MAIA_OPCODE_SUBTRACT, MAIA_OPCODE_MULTIPLY, MAIA_OPCODE_DIVIDE,
          MAIA_OPCODE_MAXIMUM, MAIA_OPCODE_MINIMUM}) {
        const std::vector<float> values = wild_values(3001, opcode);
        expect_same_on_every_target(
            values, [&](std::span<float> row) { combine(opcode, row, other.data()); });
        expect_same_on_every_target(values,
                                    [&](std::span<float> row) { combine(opcode, row, 0.3F); });
    }
}

TEST(Kernels, ReductionsGiveTheSameBitsOnEveryTarget) {
    for (const maia_opcode opcode : {MAIA_OPCODE_SUM, MAIA_OPCODE_MAX, MAIA_OPCODE_MIN}) {
        for (const auto& values : {ordinary_values(300, opcode), wild_values(300, opcode)}) {
            // Each value becomes the result for all up to it.
            expect_same_on_every_target(values, [=](std::span<float> row) {
                for (size_t length = row.size(); length > 0; --length) {
                    std::vector<float> start(row.data(), row.data() + length + kLanes);
                    row[length - 1] = reduce(opcode, {start.data(), length});
                }
            });
        }
    }
}

}  // namespace
}  // namespace maia::arithmetic
