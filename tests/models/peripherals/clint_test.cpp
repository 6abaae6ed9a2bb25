// Offsets are those of QEMU's virt board, and on purpose not taken from our headers.

#include "models/peripherals/clint.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

constexpr Address kMsip = 0x0;
constexpr Address kMtimecmp = 0x4000;
constexpr Address kMtime = 0xbff8;

class ClintTest : public Bench {
protected:
    ClintTest() { bus.map(Range::at(0, Clint::kWindowSize), clint.socket); }

    Clint clint{"clint"};
};

TEST_F(ClintTest, CountsTenMillionTicksASecond) {
    run(1s + 199ns);
    EXPECT_EQ(read<uint64_t>(kMtime), 10'000'001);
}

TEST_F(ClintTest, AnswersACoreThatRunsAheadInThatCoresOwnTime) {
    uint64_t ticks = 0;
    Time ahead = 700ns;
    in_thread([&] { master->load(kMtime, ticks, ahead); });
    EXPECT_EQ(ticks, 7);
}

TEST_F(ClintTest, CountsOnFromAWrittenTime) {
    run(5us);
    write<uint64_t>(kMtime, 1000);
    run(2us);
    EXPECT_EQ(read<uint64_t>(kMtime), 1020);
}

TEST_F(ClintTest, WritingHalfOfTheTimeLeavesTheOtherHalfCounting) {
    run(5us);
    write(kMtime + 4, 3);
    EXPECT_EQ(read<uint64_t>(kMtime), (uint64_t{3} << 32) + 50);
}

TEST_F(ClintTest, DeadlineIsTheStartOfTheTickThatMatches) {
    run(250ns);
    write<uint64_t>(kMtimecmp, 30);
    EXPECT_EQ(clint.timer_deadline.get(), 3us);
}

TEST_F(ClintTest, MovingTheComparatorOnWithdrawsAPendingInterrupt) {
    run(2us);
    write<uint64_t>(kMtimecmp, 20);
    EXPECT_LE(clint.timer_deadline.get(), now());
    write<uint64_t>(kMtimecmp, 21);
    EXPECT_EQ(clint.timer_deadline.get(), 2100ns);
}

TEST_F(ClintTest, WritingTheTimeMovesTheDeadline) {
    write<uint64_t>(kMtimecmp, 1000);
    write<uint64_t>(kMtime, 990);
    EXPECT_EQ(clint.timer_deadline.get(), 1us);
}

TEST_F(ClintTest, ADistantComparatorNeverWrapsIntoThePast) {
    run(1ms);
    for (const uint64_t far : {UINT64_MAX, uint64_t{1} << 63, uint64_t{1} << 47}) {
        write<uint64_t>(kMtimecmp, far);
        EXPECT_EQ(clint.timer_deadline.get(), kNever) << far;
    }
}

TEST_F(ClintTest, OnlyTheLowBitOfMsipInterrupts) {
    write(kMsip, 0xfffffffe);
    EXPECT_FALSE(clint.software_irq.get());
    write(kMsip, 0xffffffff);
    EXPECT_TRUE(clint.software_irq.get());
    EXPECT_EQ(read(kMsip), 1);
}

TEST_F(ClintTest, OtherHartsReadAsZero) {
    write(kMsip + 4, 1);
    EXPECT_EQ(read(kMsip + 4), 0);
    EXPECT_EQ(read<uint64_t>(kMtimecmp + 8), 0);
    EXPECT_FALSE(clint.software_irq.get());
}

}  // namespace
}  // namespace maia
