#include "platform/host/allocator.hpp"

#include <gmock/gmock.h>

#include <random>

namespace maia {
namespace {

constexpr Address kBase = 0x1000;

TEST(Allocator, TheLastBytesOfAnUnevenMemoryCanBeHad) {
    Allocator allocator(kBase, 20, 16);
    EXPECT_EQ(allocator.allocate(1), kBase);
    EXPECT_EQ(allocator.allocate(5), std::nullopt);
    EXPECT_EQ(allocator.allocate(4), kBase + 16);
    EXPECT_EQ(allocator.free(kBase + 16), 4);
}

TEST(Allocator, AnAllocationHoldsOnlyTheBytesAskedFor) {
    Allocator allocator(kBase, 64, 16);
    allocator.allocate(10);
    EXPECT_TRUE(allocator.holds(kBase + 9, 1));
    EXPECT_FALSE(allocator.holds(kBase + 9, 2));
    EXPECT_FALSE(allocator.holds(kBase - 1, 1));
    EXPECT_FALSE(allocator.holds(kBase + 1, UINT64_MAX));
}

TEST(Allocator, TakesTheFirstGapThatAMapOfUnitsShows) {
    constexpr uint64_t kUnit = 16;
    Allocator allocator(kBase, 64 * kUnit, kUnit);
    std::string units(64, '.');
    std::vector<std::pair<size_t, size_t>> live;
    std::mt19937 random(1);
    for (int step = 0; step < 2000; ++step) {
        if (random() % 2 == 0 && !live.empty()) {
            std::swap(live[random() % live.size()], live.back());
            const auto [first, count] = live.back();
            live.pop_back();
            ASSERT_EQ(allocator.free(kBase + first * kUnit), count * kUnit);
            units.replace(first, count, count, '.');
            continue;
        }
        const uint64_t size = 1 + random() % (12 * kUnit);
        const size_t count = (size + kUnit - 1) / kUnit;
        const size_t first = units.find(std::string(count, '.'));
        if (first == std::string::npos) {
            ASSERT_EQ(allocator.allocate(size), std::nullopt);
        } else {
            ASSERT_EQ(allocator.allocate(size), kBase + first * kUnit);
            units.replace(first, count, count, '#');
            live.emplace_back(first, count);
        }
    }
}

}  // namespace
}  // namespace maia
