// The checker's compact structures, against plain arrays and sets.

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "platform/check/footprint.hpp"
#include "platform/check/histories.hpp"
#include "platform/check/sync_order.hpp"

namespace maia {
namespace {

/// So that what follows it straddles a boundary of every level of the shadow.
constexpr Address kNearBoundary = MAIA_XPU_BASE + (1 << 30) - 5000;

std::vector<Range> drained(TouchedBytes& touched) {
    std::vector<Range> ranges;
    touched.drain([&](Range range) { ranges.push_back(range); });
    return ranges;
}

TEST(TouchedBytes, GivesBackExactlyTheBytesOfAnyStrides) {
    std::mt19937 random(1);
    const auto stride = [&] { return static_cast<int64_t>(random() % 41) - 20; };
    TouchedBytes touched;
    for (int round = 0; round < 2000; ++round) {
        const std::array strides{stride(), stride(), stride(), stride()};
        const uint64_t size = 1 + random() % 4;
        const auto length = static_cast<int64_t>(1 + random() % 4);
        std::set<Address> expected;
        const auto steps = static_cast<int64_t>(1 + random() % 100);
        for (int64_t step = 0; step < steps; ++step) {
            Address address = kNearBoundary + (random() % 50 == 0 ? stride() : 0);
            for (int64_t rest = step; const int64_t each : strides) {
                address += rest % length * each;
                rest /= length;
            }
            touched.add(address, size);
            for (uint64_t byte = 0; byte < size; ++byte) {
                expected.insert(address + byte);
            }
        }
        std::set<Address> found;
        for (const Range range : drained(touched)) {
            for (Address byte = range.first; byte <= range.last; ++byte) {
                found.insert(byte);
            }
        }
        ASSERT_EQ(found, expected) << "round " << round;
    }
}

TEST(TouchedBytes, MakesOneRangeOfATransposition) {
    TouchedBytes touched;
    for (uint64_t column = 0; column < 30; ++column) {
        for (uint64_t row = 0; row < 20; ++row) {
            touched.add(kNearBoundary + 4 * (30 * row + column), 4);
        }
    }
    EXPECT_THAT(drained(touched),
                testing::ElementsAre(testing::FieldsAre(kNearBoundary, kNearBoundary + 2399)));
}

TEST(ShadowMap, HoldsWhatAnArrayWould) {
    std::mt19937 random(2);
    std::vector<uint32_t> expected(10'000);
    ShadowMap shadow;
    for (int round = 0; round < 2000; ++round) {
        const uint64_t first = random() % expected.size();
        const uint64_t size =
            1 + random() % std::min<uint64_t>(expected.size() - first, 1 << round % 14);
        const auto change = [round](uint32_t value) {
            return round % 3 == 0 ? 1 : (value + 1) % 3;
        };
        uint64_t seen = 0;
        shadow.update(Range::at(kNearBoundary + first, size), [&](uint32_t value, Range bytes) {
            for (Address byte = bytes.first; byte <= bytes.last; ++byte, ++seen) {
                EXPECT_EQ(std::exchange(expected.at(byte - kNearBoundary), change(value)), value);
            }
            return change(value);
        });
        ASSERT_EQ(seen, size);
        if (round % 100 == 0) {
            shadow.compact([](uint32_t) {});
        }
    }
}

TEST(ShadowMap, TakesLittleRoomForAHugeRange) {
    ShadowMap shadow;
    shadow.update(Range::at(kNearBoundary, uint64_t{72} << 30), [](uint32_t, Range) { return 1; });
    EXPECT_LE(shadow.node_count(), 10);
}

TEST(Histories, KeepEveryReaderThroughAnyAmountOfOtherWork) {
    Actors actors;
    Actor& writer = actors.add();
    Actor& awaited = actors.add();
    Actor& forgotten = actors.add();
    Histories histories;
    const auto access = [&](Touch::Kind kind, Actor& actor, Address offset) {
        histories.begin({.kind = kind}, actor);
        histories.record(Range::at(kNearBoundary + offset, 8));
    };
    histories.count_as_written(Range::at(kNearBoundary, 1000));
    access(Touch::Kind::kRead, forgotten, 4);
    for (int round = 0; round < 100'000; ++round) {
        access(Touch::Kind::kRead, awaited, round % 500);
        writer.acquire(awaited.release());
    }
    ASSERT_FALSE(histories.finding());

    access(Touch::Kind::kWrite, writer, 0);
    ASSERT_TRUE(histories.finding());
    EXPECT_EQ(histories.finding()->earlier->actor, forgotten.number());
    EXPECT_EQ(histories.finding()->bytes.front().first, kNearBoundary + 4);
    EXPECT_EQ(histories.finding()->bytes.back().last, kNearBoundary + 7);
}

TEST(SyncOrder, LosesNoSignalOfMoreThanItKeepsApart) {
    constexpr uint32_t kSignals = 50'000;
    Actors actors;
    Actor& many = actors.add();
    Actor& one = actors.add();
    Actor& taker = actors.add();
    SyncOrder sync(actors);
    for (uint32_t signal = 0; signal < kSignals; ++signal) {
        sync.signal(0, 1, (signal == kSignals - 9 ? one : many).release());
    }
    sync.take(0, 10, taker);
    EXPECT_TRUE(taker.follows(many.number(), 10));
    EXPECT_FALSE(taker.follows(many.number(), 11));
    sync.take(0, kSignals - 10, taker);
    EXPECT_TRUE(taker.follows(many.number(), kSignals - 1));
    EXPECT_TRUE(taker.follows(one.number(), 1));
}

}  // namespace
}  // namespace maia
