#include <algorithm>
#include <array>
#include <random>

#include "tests/models/dma/dma_bench.hpp"
#include "tests/support/foreign.hpp"

namespace maia {
namespace {

using Dma = DmaBench;
using testing::DoubleNear;

/// Lays the axes out in a random order, with random steps and directions, from `base` on.
maia_operand random_operand(const maia_descriptor& copy, Address base, std::mt19937& random) {
    std::array<int, 4> order{3, 2, 1, 0};
    if (random() % 2 != 0) {
        std::ranges::shuffle(order, random);
    }
    maia_operand operand{base};
    uint64_t extent = copy.element_size;
    for (const int axis : order) {
        const uint64_t stride = extent * (random() % 4 == 0 ? 2 : 1);
        const bool backwards = random() % 4 == 0;
        operand.stride[axis] = backwards ? -stride : stride;
        operand.address += backwards ? stride * (copy.shape[axis] - 1) : 0;
        extent = stride * copy.shape[axis];
    }
    return operand;
}

Address element_at(const maia_descriptor& copy, const maia_operand& operand, uint64_t index) {
    Address address = operand.address;
    for (int axis = 3; axis >= 0; index /= copy.shape[axis--]) {
        address += index % copy.shape[axis] * operand.stride[axis];
    }
    return address;
}

TEST_F(Dma, CopiesRandomLayoutsAsALoopOverElementsWould) {
    constexpr size_t kSpan = size_t{16} * 8 * 14 * 14 * 14 * 14;
    std::mt19937 random(3);
    const Bytes source = sample_bytes(kSpan);
    put(here, source);
    Bytes expected(kSpan);
    for (int round = 0; round < 60; ++round) {
        maia_descriptor copy{.opcode = MAIA_OPCODE_COPY,
                             .element_size = static_cast<uint8_t>(1U << random() % 4)};
        uint64_t elements = 1;
        for (uint32_t& count : copy.shape) {
            elements *= count = round % 3 == 0 ? 10 + random() % 5 : 1 + random() % 6;
        }
        copy.source = random_operand(copy, here, random);
        copy.destination = random_operand(copy, there, random);
        for (uint64_t index = 0; index < elements; ++index) {
            std::memcpy(&expected[element_at(copy, copy.destination, index) - there],
                        &source[element_at(copy, copy.source, index) - here], copy.element_size);
        }
        submit(tile, copy);
        run(100us);
        ASSERT_TRUE(get(there, kSpan) == expected) << "round " << round;
    }
}

TEST_F(Dma, FillsWithTheLowBytesOfThePattern) {
    submit(tile, {.opcode = MAIA_OPCODE_FILL,
                  .element_size = 2,
                  .shape = {1, 1, 1, 3},
                  .destination = {there, {0, 0, 0, 4}},
                  .pattern = 0xffff0201});
    run(1us);
    EXPECT_EQ(get(there, 12), (Bytes{1, 2, 0, 0, 1, 2, 0, 0, 1, 2, 0, 0}));
}

TEST_F(Dma, MovesNothingForAnEmptyShapeButStillSignals) {
    maia_descriptor empty = copy_of(0, 0, 0);
    empty.signals[0] = {maia_handle(tile, 0), 1};
    submit(tile, empty);
    run(1us);
    EXPECT_EQ(count_of(maia_handle(tile, 0)), 1);
}

TEST_F(Dma, LandsEachChunkAtItsOwnTimeAndSignalsAfterTheLast) {
    constexpr uint32_t kChunk = 64 << 10;
    const Time chunk_time = 655360ns / 1000;  // At 100 GB/s.
    put(here, Bytes(size_t{4} * kChunk, 9));
    maia_descriptor copy = copy_of(here, there, 4 * kChunk);
    copy.signals[0] = {maia_handle(tile, 0), 1};
    submit(tile, copy);
    run(chunk_time * 5 / 2);
    EXPECT_EQ(get(there + uint64_t{2} * kChunk - 1, 2), (Bytes{9, 0}));
    EXPECT_EQ(count_of(maia_handle(tile, 0)), 0);
    run(chunk_time * 2);
    EXPECT_EQ(get(there + uint64_t{4} * kChunk - 1, 2), (Bytes{9, 0}));
    EXPECT_EQ(count_of(maia_handle(tile, 0)), 1);
}

TEST_F(Dma, TakesTheTimeOfItsSlowestResourcePlusTheLatencies) {
    submit(tile, copy_of(here, there, 4'000'000));
    run(1ms);
    EXPECT_THAT(seconds_taken(tile), DoubleNear(4e6 / kSramBytesASecond + 10e-9, 1e-10));
}

TEST_F(Dma, SharesAMemoryEvenlyWithAnotherEngine) {
    submit(tile, copy_of(here, there, 4'000'000));
    submit(cluster, copy_of(here, there + 4'000'000, 4'000'000));
    run(1ms);
    EXPECT_THAT(seconds_taken(tile), DoubleNear(8e6 / kSramBytesASecond, 1e-6));
    EXPECT_THAT(seconds_taken(cluster), DoubleNear(8e6 / kSramBytesASecond, 1e-6));
}

TEST_F(Dma, StartsOnlyOneRunInEachCycle) {
    maia_descriptor every_other = copy_of(here, there, 1000);
    every_other.source.stride[3] = 2;
    submit(tile, every_other);
    run(1ms);
    EXPECT_THAT(seconds_taken(tile), DoubleNear(1000e-9 + 10e-9, 1e-10));
}

TEST_F(Dma, WorksWithATargetThatWaitsAndRefusesReservations) {
    ForeignMemory foreign("foreign", 256, sc_core::sc_time(3, sc_core::SC_US));
    const Address base = sram_of(tile + 1);
    bus.map(Range::at(base, 256), foreign.socket);
    put(here, sample_bytes(256));
    submit(tile, copy_of(here, base, 256));
    submit(cluster, copy_of(here, there, 256));
    run(1us);
    EXPECT_EQ(completed(cluster), 1);
    EXPECT_EQ(completed(tile), 0);
    run(3us);
    EXPECT_EQ(completed(tile), 1);
    EXPECT_EQ(foreign.bytes, sample_bytes(256));
}

}  // namespace
}  // namespace maia
