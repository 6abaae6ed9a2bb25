#include "models/sync/synchronizer.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Unit kUnit = maia_tile_unit(0, 1, 2);

uint32_t barrier(unsigned arrive, unsigned release, unsigned parties) {
    return arrive << MAIA_SYNC__BARRIERX__CONTROL__ARRIVE_bp |
           release << MAIA_SYNC__BARRIERX__CONTROL__RELEASE_bp |
           parties << MAIA_SYNC__BARRIERX__CONTROL__PARTIES_bp;
}

class Semaphores : public Bench {
protected:
    Semaphores() {
        bus.map(0, sync);
        sync.semaphore_rose.connect(wake_line);
        wake_line.on_pulse([this](Handle semaphore) { woken.push_back(semaphore); });
    }

    uint32_t count(unsigned semaphore) { return read(MAIA_SYNC__COUNT(semaphore)); }

    Synchronizer sync{"sync", kUnit};
    PulseIn<Handle> wake_line;
    std::vector<Handle> woken;
};

TEST_F(Semaphores, AddUpSignalsAndNameThemOnTheWakeLine) {
    write(MAIA_SYNC__ADD(255), 3);
    write(MAIA_SYNC__ADD(255), 4);
    write(MAIA_SYNC__TAKE(255), 5);
    EXPECT_EQ(count(255), 2);
    EXPECT_THAT(woken, ElementsAre(maia_handle(kUnit, 255), maia_handle(kUnit, 255)));
}

TEST_F(Semaphores, DeclineATakeOfMoreThanThereIs) {
    write(MAIA_SYNC__ADD(1), 2);
    EXPECT_EQ(try_write(MAIA_SYNC__TAKE(1), 3), Response::kBusError);
    EXPECT_EQ(count(1), 2);
    EXPECT_THAT(guest_errors, ElementsAre());
}

TEST_F(Semaphores, GiveOneToEachReaderWhileTheyLast) {
    write(MAIA_SYNC__COUNT(9), 2);
    EXPECT_EQ(read(MAIA_SYNC__TAKE_ONE(9)), 1);
    EXPECT_EQ(read(MAIA_SYNC__TAKE_ONE(9)), 1);
    EXPECT_EQ(read(MAIA_SYNC__TAKE_ONE(9)), 0);
    EXPECT_EQ(count(9), 0);
}

TEST_F(Semaphores, FaultOnOverflowAndKeepTheirCount) {
    write(MAIA_SYNC__INTR_ENABLE, MAIA_SYNC__INTR_STATE__OVERFLOW_bm);
    write(MAIA_SYNC__ADD(7), UINT32_MAX - 1);
    write(MAIA_SYNC__ADD(7), 1);
    EXPECT_FALSE(sync.irq.get());
    EXPECT_EQ(try_write(MAIA_SYNC__ADD(7), 1), Response::kBusError);
    EXPECT_TRUE(sync.irq.get());
    EXPECT_EQ(count(7), UINT32_MAX);
    EXPECT_EQ(read(MAIA_SYNC__OVERFLOW), 7);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("ADD[7] with 1, which would overflow")));
}

TEST_F(Semaphores, InterruptForAsLongAsAThresholdIsReached) {
    constexpr uint32_t kBit = 1U << (MAIA_SYNC__INTR_STATE__THRESHOLD_bp + 5);
    write(MAIA_SYNC__INTR_ENABLE, kBit);
    write(MAIA_SYNC__THRESHOLD__COUNT(5), 3);
    write(MAIA_SYNC__THRESHOLD__CONTROL(5), MAIA_SYNC__THRESHOLDX__CONTROL__ENABLE_bm | 40);
    write(MAIA_SYNC__ADD(40), 2);
    EXPECT_FALSE(sync.irq.get());
    write(MAIA_SYNC__ADD(40), 1);
    EXPECT_TRUE(sync.irq.get());
    write(MAIA_SYNC__INTR_STATE, kBit);
    EXPECT_TRUE(sync.irq.get());
    write(MAIA_SYNC__TAKE(40), 1);
    write(MAIA_SYNC__INTR_STATE, kBit);
    EXPECT_FALSE(sync.irq.get());
}

TEST_F(Semaphores, OpenABarrierForEachPartyOnceAllHaveArrived) {
    write(MAIA_SYNC__BARRIER__CONTROL(2), barrier(0, 10, 3));
    write(MAIA_SYNC__ADD(0), 2);
    EXPECT_EQ(count(10), 0);
    write(MAIA_SYNC__ADD(0), 2);
    EXPECT_THAT((std::vector{count(0), count(10), count(11), count(12), count(13)}),
                ElementsAre(1, 1, 1, 1, 0));
    EXPECT_EQ(read(MAIA_SYNC__BARRIER__GENERATION(2)), 1);
    EXPECT_EQ(read(MAIA_SYNC__INTR_STATE), 1U << (MAIA_SYNC__INTR_STATE__BARRIER_bp + 2));
}

TEST_F(Semaphores, OpenABarrierBillionsOfTimesAtOnce) {
    write(MAIA_SYNC__BARRIER__CONTROL(0), barrier(0, 1, 1));
    write(MAIA_SYNC__ADD(0), UINT32_MAX);
    EXPECT_EQ(count(1), UINT32_MAX);
}

TEST_F(Semaphores, RefuseBarriersThatFeedEachOtherOrRunOffTheEnd) {
    write(MAIA_SYNC__BARRIER__CONTROL(0), barrier(0, 1, 2));
    EXPECT_EQ(try_write(MAIA_SYNC__BARRIER__CONTROL(1), barrier(2, 20, 1)), Response::kBusError);
    EXPECT_EQ(try_write(MAIA_SYNC__BARRIER__CONTROL(1), barrier(9, 8, 2)), Response::kBusError);
    EXPECT_EQ(try_write(MAIA_SYNC__BARRIER__CONTROL(1), barrier(9, 255, 2)), Response::kBusError);
}

}  // namespace
}  // namespace maia
