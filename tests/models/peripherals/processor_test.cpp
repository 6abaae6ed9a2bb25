// Core control, the finisher and the identity block, as parts of a processor that runs real code.

#include "models/package/processor.hpp"

#include "tests/support/bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;

constexpr CoreConfig kConfig{.clock = {1'000'000'000}, .ram_size = 0x10000};

// Assembled by GNU as.
constexpr uint32_t kUartToT0 = 0x100002b7;      // lui t0, 0x10000
constexpr uint32_t kFinisherToT0 = 0x001002b7;  // lui t0, 0x100
constexpr uint32_t kPrintT1 = 0x00628023;       // sb t1, 0(t0)
constexpr uint32_t kSleep = 0x10500073;         // wfi

/// Prints the UART's scratch register, and leaves it one higher.
const std::vector<uint32_t> kCountInScratch{kUartToT0,
                                            0x0072c303,  // lbu t1, 7(t0)
                                            kPrintT1,
                                            0x00130313,  // addi t1, t1, 1
                                            0x006283a3,  // sb t1, 7(t0)
                                            kSleep};

/// `value` must not have bit 11 set.
std::vector<uint32_t> finish_with(uint32_t value) {
    return {kFinisherToT0,
            (value & 0xfffff000) | 0x337,  // lui t1
            value << 20 | 0x30313,         // addi t1, t1
            0x0062a023,                    // sw t1, 0(t0)
            kSleep};
}

class ProcessorTest : public Bench {
protected:
    void build(Unit unit, const CoreConfig& config = kConfig) {
        processor.emplace("processor", unit, config);
        processor->connect(bus);
        base = maia_unit_base(unit);
    }

    bool load(Address address, const std::vector<uint32_t>& code) {
        return processor->load(address,
                               {reinterpret_cast<const uint8_t*>(code.data()), 4 * code.size()});
    }

    void set_running(bool running) {
        write<uint64_t>(base + MAIA_CORE_CONTROL_OFFSET + MAIA_CORE_CONTROL__ENTRY, MAIA_RAM_BASE);
        write(control(), running ? 1 : 0);
        run(10us);
    }

    void start_tile_with(const std::vector<uint32_t>& code) {
        build(tile);
        load(MAIA_RAM_BASE, code);
        set_running(true);
    }

    Address control() const { return base + MAIA_CORE_CONTROL_OFFSET + MAIA_CORE_CONTROL__CONTROL; }

    const Unit dcp = maia_device_unit(1);
    const Unit tile = maia_tile_unit(1, 2, 3);
    std::optional<Processor> processor;
    Address base = 0;
    std::vector<int> printed;
    std::vector<uint64_t> exits;
    Listener<ConsoleOutput> console{
        [this](const ConsoleOutput& out) { printed.push_back(out.text[0]); }};
    Listener<GuestExit> finisher{[this](const GuestExit& exit) { exits.push_back(exit.code); }};
};

TEST_F(ProcessorTest, ADcpRunsFromItsRomAfterEveryReset) {
    build(dcp);
    ASSERT_TRUE(load(MAIA_ROM_BASE, kCountInScratch));
    run(10us);
    processor->reset();
    run(10us);
    EXPECT_THAT(printed, ElementsAre(0, 0));
}

TEST_F(ProcessorTest, AnyOtherIsHeldAfterEveryReset) {
    build(tile);
    load(MAIA_RAM_BASE, kCountInScratch);
    run(10us);
    EXPECT_FALSE(processor->core().has_run());
    set_running(true);
    processor->reset();
    run(10us);
    EXPECT_EQ(processor->core().activity(), Core::Activity::kInReset);
    EXPECT_THAT(printed, ElementsAre(0));
}

TEST_F(ProcessorTest, ADcpIsHeldAndKeepsItsOwnRamSizeWhileAnotherRunsBareMetal) {
    CoreConfig config = kConfig;
    config.bare_metal_core = tile;
    build(dcp, config);
    run(10us);
    EXPECT_FALSE(processor->core().has_run());
    EXPECT_EQ(processor->core().ram_size(), kConfig.ram_size);
}

TEST_F(ProcessorTest, HoldingResetsThePrivateDevicesAndKeepsRamAndMailbox) {
    start_tile_with(kCountInScratch);
    write(base + MAIA_MAILBOX_OFFSET, 77);
    set_running(false);
    EXPECT_EQ(read(base + MAIA_MAILBOX_OFFSET), 77);
    EXPECT_EQ(read(base + MAIA_RAM_OFFSET), kUartToT0);
    set_running(true);
    EXPECT_THAT(printed, ElementsAre(0, 0));
}

TEST_F(ProcessorTest, AStopAndAStartInOneInstantRestartTheCoreAfterTheTransactions) {
    start_tile_with(kCountInScratch);
    in_thread([&] {
        Time delay{};
        master->store(control(), uint32_t{0}, delay);
        EXPECT_EQ(processor->core().activity(), Core::Activity::kAsleep);
        master->store(control(), uint32_t{1}, delay);
    });
    run(10us);
    EXPECT_THAT(printed, ElementsAre(0, 0));
}

TEST_F(ProcessorTest, StartingARunningCoreChangesNothing) {
    start_tile_with(kCountInScratch);
    set_running(true);
    EXPECT_THAT(printed, ElementsAre(0));
}

TEST_F(ProcessorTest, TheIdentityBlockGivesTheUnit) {
    start_tile_with({0x110002b7,  // lui t0, 0x11000
                     0x0002e303,  // lwu t1, 0(t0)
                     kSleep});
    EXPECT_EQ(processor->core().registers().x[6], tile);
}

TEST_F(ProcessorTest, TheFinisherPasses) {
    start_tile_with(finish_with(0x5555));
    EXPECT_THAT(exits, ElementsAre(0));
}

TEST_F(ProcessorTest, TheFinisherFailsWithItsCode) {
    start_tile_with(finish_with(0x01003333));
    EXPECT_THAT(exits, ElementsAre(256));
}

TEST_F(ProcessorTest, AFailureWithoutACodeIsNotASuccess) {
    start_tile_with(finish_with(0x3333));
    EXPECT_THAT(exits, ElementsAre(1));
}

TEST_F(ProcessorTest, TheFinisherIgnoresOtherValues) {
    start_tile_with(finish_with(0x1234));
    EXPECT_THAT(exits, testing::IsEmpty());
}

TEST_F(ProcessorTest, LoadingSaysWhenTheBytesDoNotFit) {
    build(tile);
    EXPECT_FALSE(load(MAIA_RAM_BASE + kConfig.ram_size - 4, {1, 2}));
    EXPECT_FALSE(load(MAIA_ROM_BASE, {1}));
}

}  // namespace
}  // namespace maia
