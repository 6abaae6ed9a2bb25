#include "models/memory/hbm_controller.hpp"
#include "models/memory/hbm_region.hpp"
#include "tests/support/bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Injection::Kind;

constexpr uint32_t kPowered = MAIA_HBM_CONTROLLER__CONTROL__POWER_bm;
constexpr uint32_t kReleased = kPowered | MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bm;
constexpr uint32_t kInitialising = kReleased | MAIA_HBM_CONTROLLER__CONTROL__INITIALISE_bm;
constexpr uint32_t kEnabled = kInitialising | MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bm;
constexpr uint32_t kIdentify = MAIA_HBM_CONTROLLER__COMMAND__IDENTIFY_bm;
constexpr uint32_t kAllProcedures = 0x7f;

constexpr Address kControl = MAIA_HBM_CONTROLLER__CONTROL;
constexpr Address kCommand = MAIA_HBM_CONTROLLER__COMMAND;
constexpr Address kStatus = MAIA_HBM_CONTROLLER__STATUS;
constexpr Address kRefresh = MAIA_HBM_CONTROLLER__REFRESH;
constexpr Address kRegionEcc = MAIA_ECC_OFFSET;

/// A stack moves 1,024 bytes in a clock of 1 ns. Refresh takes a fifth of the time.
constexpr HbmConfig kConfig{.stacks_per_region = 2,
                            .stack_size = uint64_t{36} << 30,
                            .stack = {60ns, {1'024'000'000'000}},
                            .burst_size = 32,
                            .reset_time = 200us,
                            .settling_time = 4ms,
                            .training_time = 400us,
                            .initialisation_time = 100us,
                            .cas_latency = 10ns,
                            .row_cycle_time = 48ns,
                            .row_interval = 4ns,
                            .refresh_interval = 4us,
                            .all_bank_refresh_time = 800ns,
                            .per_bank_refresh_time = 800ns,
                            .spare_rows = 1,
                            .celsius = 55,
                            .trip_celsius = 120};

class Hbm : public Bench {
protected:
    Hbm() {
        bus.map(MAIA_HBM_CONTROLLER_OFFSET(0), stack0);
        bus.map(MAIA_HBM_CONTROLLER_OFFSET(1), stack1);
        bus.map(kRegionEcc, region.ecc);
        bus.map(base, region);
        region.connect(0, stack0);
        region.connect(1, stack1);
    }

    void write_both(Address offset, uint32_t value, Time pause = {}) {
        write(MAIA_HBM_CONTROLLER_OFFSET(0) + offset, value);
        write(MAIA_HBM_CONTROLLER_OFFSET(1) + offset, value);
        run(pause);
    }

    void release() {
        write_both(kControl, kPowered, 200us);
        write_both(kControl, kReleased, 4ms);
    }

    void start() {
        release();
        write_both(kCommand, kAllProcedures, 500us);
        write_both(kControl, kInitialising, 100us);
        write_both(kControl, kEnabled);
    }

    /// On idle stacks, from the end of an all-bank refresh on.
    Time time_for(uint64_t bytes, uint64_t runs = 1, std::optional<uint64_t> stride = {}) {
        run(1ms - now() % 4us + 800ns);
        const Burst burst{.bytes = bytes, .runs = runs, .stride = stride};
        Time drained{};
        in_thread([&] { drained = master->reserve(base, burst).drained; });
        return drained - now();
    }

    Time load_time() {
        Time delay{};
        uint32_t word = 0;
        in_thread([&] { master->load(base, word, delay); });
        return delay;
    }

    static Injection fault(Kind kind, auto Injection::* field, auto value) {
        Injection injection{};
        injection.kind = kind;
        injection.*field = value;
        return injection;
    }

    void flip(uint64_t offset, unsigned bits) {
        Injection injection = fault(Kind::kBitError, &Injection::offset, offset);
        injection.count = bits;
        region.inject(injection);
    }

    const Address base = maia_hbm_base(0, 0);
    HbmRegion region{"region", kConfig};
    HbmController stack0{"stack0", kConfig};
    HbmController stack1{"stack1", kConfig};
};

TEST_F(Hbm, RefusesAccessesUntilEveryStackIsStartedAndNamesTheNextStep) {
    start();
    write(MAIA_HBM_CONTROLLER_OFFSET(1) + kControl, kReleased);
    write(MAIA_HBM_CONTROLLER_OFFSET(1) + kCommand, kIdentify);
    run(10us);
    EXPECT_FALSE(try_read(base));
    EXPECT_THAT(guest_errors,
                ElementsAre("read HBM before top.stack1 was trained; finish its start-up first: "
                            "the next step is top.stack1.COMMAND.test_lanes"));
}

TEST_F(Hbm, HoldsDataUpToItsLastByte) {
    start();
    const Address last = base + (uint64_t{72} << 30) - 4;
    write(last, 0xfeedface);
    EXPECT_EQ(read(last), 0xfeedface);
    EXPECT_FALSE(try_read(last + 4));
}

TEST_F(Hbm, RefusesToBeEnabledWithoutTraining) {
    release();
    EXPECT_EQ(try_write(kControl, kEnabled), Response::kBusError);
    EXPECT_THAT(guest_errors,
                ElementsAre(HasSubstr("top.stack0.CONTROL.enable before training finished")));
    EXPECT_EQ(read(kControl), kReleased);
}

TEST_F(Hbm, InsistsOnItsWaits) {
    write(kControl, kPowered);
    run(199us);
    EXPECT_EQ(try_write(kControl, kReleased), Response::kBusError);
    run(1us);
    write(kControl, kReleased);
    run(3999us);
    EXPECT_EQ(try_write(kCommand, kIdentify), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("only 199 us after CONTROL.power"),
                                          HasSubstr("wait at least 4 ms")));
}

TEST_F(Hbm, RefusesAStepThatDropsTheEarlierOnes) {
    write_both(kControl, kPowered, 200us);
    EXPECT_EQ(try_write(kControl, kReleased & ~kPowered), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("with power clear")));
}

TEST_F(Hbm, NamesEachProcedureThatIsSkipped) {
    release();
    const char* names[] = {"identify",     "test_lanes",       "load_modes",
                           "train_offset", "train_duty_cycle", "train_reference"};
    for (unsigned index = 0; index < std::size(names); ++index) {
        EXPECT_EQ(try_write(kCommand, 2 << index), Response::kBusError);
        EXPECT_THAT(guest_errors.back(), HasSubstr(std::string("set COMMAND.") + names[index]));
        write(kCommand, 1 << index);
        EXPECT_EQ(read(kStatus), MAIA_HBM_CONTROLLER__STATUS__BUSY_bm);
        run(100us);
    }
}

TEST_F(Hbm, TellsWhatItIsOnceIdentified) {
    release();
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__SIZE_MIB), 0);
    write_both(kCommand, kIdentify, 10us);
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__SIZE_MIB), 36 * 1024);
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__GEOMETRY), 1024 << 16 | 48 << 8 | 32);
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__LEAST_MODE), 5 << 16 | 10);
}

TEST_F(Hbm, RefusesALatencyThatTheStackCannotMeet) {
    release();
    write(MAIA_HBM_CONTROLLER__MODE, 9);
    EXPECT_EQ(try_write(kCommand, kAllProcedures), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("allows 10 clocks for a read")));
}

TEST_F(Hbm, AddsTheModeRegistersLatencyToALoadWithAndWithoutDmi) {
    write(MAIA_HBM_CONTROLLER__MODE, 17);
    start();
    EXPECT_EQ(load_time(), 67ns);
    write(base, 1);
    ASSERT_NE(master->find(base, 4, Direction::kRead), nullptr);
    EXPECT_EQ(load_time(), 67ns);
}

TEST_F(Hbm, LetsNoDmiGrantOrDataOutliveAReset) {
    start();
    write(base, 5);
    ASSERT_NE(master->find(base, 4, Direction::kRead), nullptr);
    stack1.reset();
    EXPECT_FALSE(try_read(base));
    start();
    EXPECT_EQ(read(base), 0);
}

TEST_F(Hbm, SpreadsAStreamOverItsStacksAndCountsIt) {
    start();
    EXPECT_EQ(time_for(65'536), 32ns);
    EXPECT_EQ(read<uint64_t>(MAIA_HBM_CONTROLLER__BYTES_READ), 32'768);
    EXPECT_EQ(read<uint64_t>(MAIA_HBM_CONTROLLER__BYTES_WRITTEN), 0);
    EXPECT_EQ(read<uint64_t>(MAIA_HBM_CONTROLLER__ROWS_OPENED), 32);
}

TEST_F(Hbm, ChargesShortRunsForWholeBurstsAndScatteredOnesForTheirRows) {
    start();
    EXPECT_EQ(time_for(4 * 1024, 1024, 32), time_for(32 * 1024));
    EXPECT_EQ(time_for(4 * 1024, 1024), 1024 * 4ns / (2 * 64));
}

TEST_F(Hbm, KeepsAStrideToOneBankUnlessAddressesAreHashed) {
    constexpr uint64_t kSameBank = uint64_t{48} * 64 * 1024;
    start();
    EXPECT_EQ(time_for(32 * 128, 128, kSameBank), 64 * 48ns);
    write_both(kControl, 0);
    write_both(MAIA_HBM_CONTROLLER__INTERLEAVE, 1);
    start();
    EXPECT_EQ(time_for(32 * 128, 128, kSameBank), 4ns);
}

TEST_F(Hbm, StopsForAllBankRefreshAndIsSlowedByPerBankRefresh) {
    start();
    EXPECT_EQ(time_for(2048 * 3200), 3200ns);
    EXPECT_EQ(time_for(2048 * 3201), 3201ns + 800ns);
    write_both(kRefresh, MAIA_HBM_CONTROLLER__REFRESH__PER_BANK_bm);
    EXPECT_EQ(time_for(2048 * 80), 100ns);
}

TEST_F(Hbm, RefreshesTwiceAsOftenWhenHot) {
    start();
    const auto before = read<uint64_t>(MAIA_HBM_CONTROLLER__REFRESHES);
    run(400us);
    stack0.inject(fault(Kind::kOverheating, &Injection::celsius, 86));
    run(400us);
    EXPECT_EQ(read<uint64_t>(MAIA_HBM_CONTROLLER__REFRESHES) - before, 100 + 200);
}

TEST_F(Hbm, KeepsItsDataButTakesNoAccessInSelfRefresh) {
    start();
    write(base, 7);
    write(kRefresh, MAIA_HBM_CONTROLLER__REFRESH__SELF_REFRESH_bm);
    EXPECT_FALSE(try_read(base));
    write(kRefresh, 0);
    run(799ns);
    EXPECT_FALSE(try_read(base));
    EXPECT_THAT(guest_errors.back(), HasSubstr("while top.stack0 was in self-refresh"));
    run(1ns);
    EXPECT_EQ(read(base), 7);
}

TEST_F(Hbm, GivesUpTheTimeThatItIsThrottledBy) {
    start();
    write(MAIA_HBM_CONTROLLER__THROTTLE, 75);
    EXPECT_EQ(time_for(65'536), 4 * 32ns);
    EXPECT_EQ(try_write(MAIA_HBM_CONTROLLER__THROTTLE, 100), Response::kBusError);
}

TEST_F(Hbm, RunsAtHalfSpeedUntilABadLaneIsRepaired) {
    start();
    stack0.inject(fault(Kind::kBadLane, &Injection::index, 3 * 64U + 9));
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__BAD_LANE), 1U << 31 | 3 << 6 | 9);
    EXPECT_EQ(time_for(65'536), 64ns);
    write(MAIA_HBM_CONTROLLER__LANE_REPAIR(3), MAIA_HBM_CONTROLLER__LANE_REPAIRX__ENABLE_bm | 9);
    EXPECT_EQ(time_for(65'536), 32ns);
}

TEST_F(Hbm, StaysTrippedThroughCoolingAndAReset) {
    start();
    write(base, 1);
    Injection heat = fault(Kind::kOverheating, &Injection::celsius, 120);
    heat.duration = 1us;
    stack0.inject(heat);
    EXPECT_FALSE(try_read(base));
    stack0.reset();
    stack1.reset();
    release();
    write_both(kCommand, kAllProcedures, 500us);
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__TEMPERATURE), 55);
    EXPECT_EQ(read(MAIA_HBM_CONTROLLER__TRIP), 1);
    EXPECT_EQ(read(kStatus), MAIA_HBM_CONTROLLER__STATUS__FAILED_bm);
}

class HbmEcc : public Hbm {
protected:
    using Entry = std::pair<uint64_t, uint32_t>;

    static constexpr uint32_t kByScrubber = MAIA_ECC__LOG_STATUS__BY_SCRUBBER_bm;

    void SetUp() override { start(); }

    std::vector<Entry> take_log() {
        std::vector<Entry> log;
        while (const uint32_t status = read(kRegionEcc + MAIA_ECC__LOG_STATUS)) {
            log.emplace_back(read<uint64_t>(kRegionEcc + MAIA_ECC__LOG_OFFSET), status);
            write(kRegionEcc + MAIA_ECC__COMMAND, MAIA_ECC__COMMAND__POP_bm);
        }
        return log;
    }

    Response command(uint32_t bits, uint64_t target) {
        write<uint64_t>(kRegionEcc + MAIA_ECC__TARGET, target);
        return try_write(kRegionEcc + MAIA_ECC__COMMAND, bits);
    }
};

TEST_F(HbmEcc, LogsAnErrorOnceThoughADmiGrantCoveredIt) {
    write(kRegionEcc + MAIA_ECC__INTR_ENABLE, MAIA_ECC__INTR_STATE__CORRECTED_bm);
    write(base + 0x44, 5);
    ASSERT_NE(master->find(base, 4, Direction::kRead), nullptr);
    flip(0x5f, 1);
    EXPECT_EQ(read(base + 0x3c), 0);
    EXPECT_FALSE(region.ecc.irq.get());
    EXPECT_EQ(read(base + 0x44), 5);
    EXPECT_EQ(read(base + 0x44), 5);
    EXPECT_TRUE(region.ecc.irq.get());
    EXPECT_THAT(take_log(), ElementsAre(Entry{0x40, MAIA_ECC_SEVERITY_CORRECTED_SINGLE}));
}

TEST_F(HbmEcc, LetsErrorsPileUpInAWordThatIsNotScrubbed) {
    for (unsigned flips = 0; flips < 3; ++flips) {
        flip(0, 1);
        try_read(base);
    }
    EXPECT_THAT(take_log(), ElementsAre(Entry{0, MAIA_ECC_SEVERITY_CORRECTED_SINGLE},
                                        Entry{0, MAIA_ECC_SEVERITY_CORRECTED_MULTIPLE},
                                        Entry{0, MAIA_ECC_SEVERITY_UNCORRECTABLE}));
    EXPECT_EQ(read(kRegionEcc + MAIA_ECC__CORRECTED), 2);
    EXPECT_EQ(read(kRegionEcc + MAIA_ECC__UNCORRECTABLE), 1);
}

TEST_F(HbmEcc, GrantsDmiAgainOnceTheWordIsScrubbed) {
    write(base, 5);
    flip(0, 2);
    command(MAIA_ECC__COMMAND__SCRUB_bm, 0);
    EXPECT_EQ(read(base), 5);
    EXPECT_NE(master->find(base, 4, Direction::kRead), nullptr);
}

TEST_F(HbmEcc, KeepsPoisonUntilEveryByteOfTheWordIsWritten) {
    flip(0, 3);
    command(MAIA_ECC__COMMAND__SCRUB_bm | MAIA_ECC__COMMAND__RETIRE_bm, 0);
    for (uint64_t offset = 0; offset < 32; offset += 8) {
        EXPECT_FALSE(try_read(base));
        write<uint64_t>(base + offset, 9);
    }
    EXPECT_EQ(read(base), 9);
}

TEST_F(HbmEcc, ScrubsEachWordAtItsTimeAndThenRests) {
    const uint64_t middle = region.size() / 2;
    write(kRegionEcc + MAIA_ECC__SCRUB_PERIOD_US, 1000);
    run(600us);
    flip(middle, 1);
    flip(middle + 32, 3);
    run(899us);
    EXPECT_THAT(take_log(), ElementsAre());
    run(2us);
    EXPECT_THAT(take_log(),
                ElementsAre(Entry{middle, kByScrubber | MAIA_ECC_SEVERITY_CORRECTED_SINGLE},
                            Entry{middle + 32, kByScrubber | MAIA_ECC_SEVERITY_UNCORRECTABLE}));
    EXPECT_EQ(scheduler().run(now() + 10ms), Scheduler::Halt::kIdle);
}

TEST_F(HbmEcc, LosesNoErrorToAFullLog) {
    write(kRegionEcc + MAIA_ECC__SCRUB_PERIOD_US, 1000);
    for (uint64_t word = 0; word < 20; ++word) {
        flip(32 * word, 1);
    }
    run(3ms);
    EXPECT_EQ(take_log().size(), 16);
    run(2ms);
    EXPECT_EQ(take_log().size(), 4);
}

TEST_F(HbmEcc, SparesARetiredPageItsRowsErrorsThroughAReset) {
    EXPECT_EQ(command(MAIA_ECC__COMMAND__RETIRE_bm, 0x500), Response::kOk);
    region.reset();
    EXPECT_EQ(command(MAIA_ECC__COMMAND__RETIRE_bm, 0x800), Response::kBusError);
    flip(0x7ff, 3);
    flip(0x800, 3);
    EXPECT_TRUE(try_read(base + 0x7fc));
    EXPECT_FALSE(try_read(base + 0x800));
}

}  // namespace
}  // namespace maia
