#include "models/memory/hbm_controller.hpp"
#include "models/memory/hbm_region.hpp"
#include "tests/support/bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kPowered = MAIA_HBM_CONTROLLER__CONTROL__POWER_bm;
constexpr uint32_t kReleased = kPowered | MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bm;
constexpr uint32_t kTraining = kReleased | MAIA_HBM_CONTROLLER__CONTROL__TRAIN_bm;
constexpr uint32_t kInitialising = kTraining | MAIA_HBM_CONTROLLER__CONTROL__INITIALISE_bm;
constexpr uint32_t kEnabled = kInitialising | MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bm;

constexpr HbmConfig kConfig{.stacks_per_region = 2,
                            .stack_size = uint64_t{36} << 30,
                            .stack = {60ns, {1'000'000'000'000}},
                            .burst_size = 32,
                            .reset_time = 200us,
                            .settling_time = 4ms,
                            .training_time = 400us,
                            .initialisation_time = 100us};

class Hbm : public Bench {
protected:
    Hbm() {
        bus.map(MAIA_HBM_CONTROLLER_OFFSET(0), stack0);
        bus.map(MAIA_HBM_CONTROLLER_OFFSET(1), stack1);
        bus.map(base, region);
        region.connect(0, stack0);
        region.connect(1, stack1);
    }

    Response control(unsigned stack, uint32_t value) {
        return try_write(MAIA_HBM_CONTROLLER_OFFSET(stack) + MAIA_HBM_CONTROLLER__CONTROL, value);
    }

    /// Takes the steps up to `last`, each with the wait that follows it.
    void start(unsigned stack, uint32_t last = kEnabled) {
        const std::pair<uint32_t, Time> steps[] = {{kPowered, 200us},
                                                   {kReleased, 4ms},
                                                   {kTraining, 400us},
                                                   {kInitialising, 100us},
                                                   {kEnabled, 0us}};
        for (const auto& [value, pause] : steps) {
            if (value <= last) {
                EXPECT_EQ(control(stack, value), Response::kOk);
                run(pause);
            }
        }
    }

    Time time_for(const Burst& burst) {
        run(1ms);
        Time drained{};
        in_thread([&] { drained = master->reserve(base, burst).drained; });
        return drained - now();
    }

    const Address base = maia_hbm_base(0, 0);
    HbmRegion region{"region", kConfig};
    HbmController stack0{"stack0", kConfig};
    HbmController stack1{"stack1", kConfig};
};

TEST_F(Hbm, RefusesAccessesUntilEveryStackIsStartedAndNamesTheNextStep) {
    start(0);
    start(1, kReleased);
    EXPECT_FALSE(try_read(base));
    EXPECT_THAT(guest_errors,
                ElementsAre("read HBM before top.stack1 was trained; finish its start-up first: "
                            "the next step is top.stack1.CONTROL.train"));
}

TEST_F(Hbm, HoldsDataUpToItsLastByte) {
    start(0);
    start(1);
    const Address last = base + (uint64_t{72} << 30) - 4;
    write(last, 0xfeedface);
    EXPECT_EQ(read(last), 0xfeedface);
    EXPECT_FALSE(try_read(last + 4));
}

TEST_F(Hbm, RefusesToBeEnabledWithoutTraining) {
    start(0, kReleased);
    EXPECT_EQ(control(0, kReleased | MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bm), Response::kBusError);
    EXPECT_THAT(guest_errors,
                ElementsAre(HasSubstr("top.stack0.CONTROL.enable before training finished")));
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__CONTROL), kReleased);
}

TEST_F(Hbm, InsistsOnItsWaits) {
    EXPECT_EQ(control(0, kPowered), Response::kOk);
    run(199us);
    EXPECT_EQ(control(0, kReleased), Response::kBusError);
    run(1us);
    EXPECT_EQ(control(0, kReleased), Response::kOk);
    run(3999us);
    EXPECT_EQ(control(0, kTraining), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("only 199 us after CONTROL.power"),
                                          HasSubstr("wait at least 4 ms")));
}

TEST_F(Hbm, RefusesAStepThatDropsTheEarlierOnes) {
    start(0, kPowered);
    EXPECT_EQ(control(0, MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bm), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("with power clear")));
}

TEST_F(Hbm, LetsNoDmiGrantOrDataOutliveAReset) {
    start(0);
    start(1);
    write(base, 5);
    ASSERT_NE(master->find(base, 4, Direction::kRead), nullptr);
    stack1.reset();
    EXPECT_FALSE(try_read(base));
    start(1);
    EXPECT_EQ(read(base), 0);
}

TEST_F(Hbm, SpreadsABurstOverItsStacksAndChargesWholeBurstsForShortRuns) {
    start(0);
    start(1);
    EXPECT_EQ(time_for({Direction::kRead, 64'000}), 32ns);
    EXPECT_EQ(time_for({Direction::kRead, 4'000, 1'000}), 16ns);
}

}  // namespace
}  // namespace maia
