// Offsets are those of the PLIC specification, and on purpose not taken from our headers.

#include "models/peripherals/plic.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

constexpr Address kPending = 0x1000;
constexpr Address kEnable = 0x2000;
constexpr Address kThreshold = 0x200000;
constexpr Address kClaim = 0x200004;

class PlicTest : public Bench {
protected:
    PlicTest() {
        bus.map(Range::at(0, Plic::kWindowSize), plic.socket);
        for (size_t source = 0; source < lines.size(); ++source) {
            lines[source].connect(plic.sources[source]);
        }
    }

    void enable(Address source, uint32_t priority = 1) {
        write(4 * source, priority);
        const Address word = kEnable + source / 32 * 4;
        write(word, read(word) | 1U << source % 32);
    }

    Plic plic{"plic"};
    std::array<IrqOut, 96> lines;
};

TEST_F(PlicTest, EverySourceInterruptsAndIsClaimedByItsNumber) {
    for (unsigned source = 1; source <= 95; ++source) {
        enable(source);
        lines[source].set(true);
        EXPECT_TRUE(plic.irq.get());
        EXPECT_EQ(read(kPending + Address{source} / 32 * 4), 1U << source % 32);
        EXPECT_EQ(read(kClaim), source);
    }
}

TEST_F(PlicTest, PendingClearsAtTheClaimAndNotAtCompletion) {
    enable(5);
    lines[5].set(true);
    read(kClaim);
    EXPECT_EQ(read(kPending), 0);
    EXPECT_FALSE(plic.irq.get());
    EXPECT_EQ(read(kClaim), 0);
}

TEST_F(PlicTest, ARequestOutlastsItsLineUntilItIsClaimed) {
    lines[37].set(true);
    lines[37].set(false);
    enable(37);
    EXPECT_TRUE(plic.irq.get());
    EXPECT_EQ(read(kClaim), 37);
    write(kClaim, 37);
    EXPECT_FALSE(plic.irq.get());
}

TEST_F(PlicTest, ALineThatFallsInTheSameResetLeavesNoRequest) {
    enable(5);
    lines[5].set(true);
    plic.reset();
    lines[5].set(false);
    EXPECT_EQ(read(kPending), 0);
}

TEST_F(PlicTest, ALevelStillHighAtCompletionInterruptsAgain) {
    enable(5);
    lines[5].set(true);
    write(kClaim, read(kClaim));
    lines[5].set(false);
    EXPECT_TRUE(plic.irq.get());
}

TEST_F(PlicTest, ALevelThatFellBeforeCompletionDoesNot) {
    enable(5);
    lines[5].set(true);
    read(kClaim);
    lines[5].set(false);
    write(kClaim, 5);
    EXPECT_FALSE(plic.irq.get());
}

TEST_F(PlicTest, ALevelThatRisesAgainWhileClaimedWaitsForCompletion) {
    enable(5);
    lines[5].set(true);
    read(kClaim);
    lines[5].set(false);
    lines[5].set(true);
    EXPECT_FALSE(plic.irq.get());
    write(kClaim, 5);
    EXPECT_TRUE(plic.irq.get());
}

TEST_F(PlicTest, ALevelInterruptsOnceTheLastOfItsMasksIsLifted) {
    write(kThreshold, 3);
    lines[1].set(true);
    write(kEnable, 2);
    EXPECT_FALSE(plic.irq.get());
    write(4, 3);
    EXPECT_FALSE(plic.irq.get());
    write(kThreshold, 2);
    EXPECT_TRUE(plic.irq.get());
    write(kEnable, 0);
    EXPECT_FALSE(plic.irq.get());
    write(kEnable, 2);
    EXPECT_TRUE(plic.irq.get());
}

TEST_F(PlicTest, ASourceCompletedWhileDisabledIsNotLost) {
    enable(5);
    lines[5].set(true);
    read(kClaim);
    write(kEnable, 0);
    write(kClaim, 5);
    enable(5);
    EXPECT_EQ(read(kClaim), 5);
}

TEST_F(PlicTest, ClaimsGoByPriorityAndThenByLowestNumber) {
    for (const auto& [source, priority] : {std::pair{3, 1}, {70, 7}, {40, 7}, {2, 1}, {9, 0}}) {
        enable(source, priority);
        lines[source].set(true);
    }
    for (const unsigned expected : {40, 70, 2, 3, 0}) {
        EXPECT_EQ(read(kClaim), expected);
    }
}

TEST_F(PlicTest, ADebuggersReadClaimsNothing) {
    enable(5);
    lines[5].set(true);
    std::array<uint8_t, 4> bytes{};
    ASSERT_TRUE(master->debug_read(kClaim, bytes));
    EXPECT_EQ(bytes[0], 5);
    EXPECT_EQ(read(kClaim), 5);
}

TEST_F(PlicTest, AbsentSourcesAndContextsReadAsZero) {
    for (const Address absent :
         {0x0, 4 * 96, 4 * 1023, 0x100c, 0x200c, 0x2080, 0x201000, 0x201004}) {
        write(absent, 0xffffffff);
        EXPECT_EQ(read(absent), 0) << absent;
    }
    write(kEnable, 0xffffffff);
    EXPECT_EQ(read(kEnable), 0xfffffffe);
    write(kClaim, 0xffffffff);
    EXPECT_THAT(guest_errors, testing::IsEmpty());
}

}  // namespace
}  // namespace maia
