#include "models/peripherals/watchdog.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class WatchdogTest : public Bench {
protected:
    WatchdogTest() {
        bus.map(0, watchdog);
        watchdog.bite.connect(bitten);
        bitten.on_pulse([this] { bites.push_back(now()); });
    }

    void start(uint32_t microseconds) {
        write(MAIA_WATCHDOG__INTR_ENABLE, 1);
        write(MAIA_WATCHDOG__TIMEOUT_US, microseconds);
        write(MAIA_WATCHDOG__CONTROL, 1);
    }

    Watchdog watchdog{"watchdog"};
    PulseIn<> bitten;
    std::vector<Time> bites;
};

TEST_F(WatchdogTest, InterruptsAtTheTimeoutAndBitesAtTwiceThat) {
    start(100);
    run(100us - 1ns);
    EXPECT_FALSE(watchdog.irq.get());
    run(1ns);
    EXPECT_TRUE(watchdog.irq.get());
    run(1s);
    EXPECT_THAT(bites, ElementsAre(200us));
}

TEST_F(WatchdogTest, FeedingAfterTheInterruptStillStartsTheCountAfresh) {
    start(100);
    run(150us);
    write(MAIA_WATCHDOG__FEED, 0);
    run(1s);
    EXPECT_THAT(bites, ElementsAre(350us));
}

TEST_F(WatchdogTest, ClearingTheInterruptIsNotFeeding) {
    start(100);
    run(150us);
    write(MAIA_WATCHDOG__INTR_STATE, 1);
    EXPECT_FALSE(watchdog.irq.get());
    run(1s);
    EXPECT_THAT(bites, ElementsAre(200us));
}

TEST_F(WatchdogTest, DisablingStopsIt) {
    start(100);
    write(MAIA_WATCHDOG__CONTROL, 0);
    write(MAIA_WATCHDOG__FEED, 0);
    run(1s);
    EXPECT_FALSE(watchdog.irq.get());
    EXPECT_THAT(bites, IsEmpty());
}

TEST_F(WatchdogTest, AResetStopsIt) {
    start(100);
    watchdog.reset();
    run(1s);
    EXPECT_THAT(bites, IsEmpty());
}

}  // namespace
}  // namespace maia
