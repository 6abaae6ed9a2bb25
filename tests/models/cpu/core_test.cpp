// A Core in simulated time: its wires, its sleep, its stalls and its RAM's socket.

#include "models/cpu/core.hpp"

#include <gmock/gmock.h>

#include "models/common/events.hpp"
#include "models/common/memory.hpp"
#include "models/common/probe.hpp"
#include "models/common/router.hpp"
#include "tests/models/cpu/assembler.hpp"

namespace maia {
namespace {

using namespace assembler;
using Activity = Core::Activity;

const Unit kUnit = maia_device_unit(0);
const Address kSharedRegister = maia_unit_base(kUnit) + MAIA_SYNC_OFFSET;
const Address kSram = maia_unit_base(kUnit) + MAIA_SRAM_OFFSET;
const Address kRamAlias = maia_unit_base(kUnit) + MAIA_RAM_OFFSET;
constexpr Time kSramLatency = 20ns;
constexpr uint64_t kSize = 0x10000;

/// A register that calls a function with the time of each access.
class Hook : public Target {
public:
    using Target::Target;
    std::function<void(Time)> on_access = [](Time) {};

private:
    void transport(Payload& payload, sc_core::sc_time& delay) override {
        on_access(now() + from_sc(delay));
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

class Board : public Component {
public:
    explicit Board(const sc_module_name& name) : Component(name) {
        router.attach(core.bus.socket);
        router.attach(dma.socket);
        router.map(Range::at(MAIA_FINISHER_BASE, 8), device.socket);
        router.map(Range::at(kSharedRegister, 8), shared.socket);
        router.map(kSram, sram);
        router.map(Range::at(kRamAlias, kSize), core.ram);
        run.connect(core.run);
        entry.connect(core.entry);
        irq.connect(core.external_irq);
        deadline.connect(core.timer_deadline);
    }

    Core core{"core", {.clock = {1'000'000'000}, .ram_size = kSize}, kUnit};
    BusMaster dma{"dma", {}};
    Router router{"router"};
    Hook device{"device"};
    Hook shared{"shared"};
    Memory sram{"sram",
                {.size = kSize, .timing = {.latency = kSramLatency, .bandwidth = {1'000'000'000}}}};
    Output<bool> run;
    Output<uint64_t> entry{MAIA_RAM_BASE};
    IrqOut irq;
    Output<Time> deadline{kNever};
};

class CoreTest : public testing::Test {
protected:
    /// Loads a program, ending it with a `wfi`, and releases the core. It begins with four
    /// instructions that point s0 at the private device and s1 at `global`.
    void start(const Program& body, Address global = kSharedRegister, Address at = kRamAlias) {
        Program program{lui(s0, MAIA_FINISHER_BASE >> 12), auipc(s1, 0), ld(s1, 0x3fc, s1), kNop};
        program.insert(program.end(), body.begin(), body.end());
        program.push_back(kWfi);
        program.resize(0x100);
        program.insert(program.end(), {static_cast<uint32_t>(global), maia_unit_at(global)});
        ASSERT_TRUE(board.dma.debug_write(at, bytes_of(program)));
        board.run.set(true);
    }

    void at(Time time, std::function<void()> action) {
        timer.on_expiry(std::move(action));
        timer.set(time);
    }

    uint64_t x(Reg index) const { return core.registers().x[index]; }

    Board board{"board"};
    Core& core = board.core;
    Process timer{"timer"};
};

constexpr uint32_t kEnableInterrupts[] = {li(t0, -1), csrw(mie, t0)};

TEST_F(CoreTest, HeldInResetItDoesNothing) {
    EXPECT_EQ(scheduler().run(), Scheduler::Halt::kIdle);
    EXPECT_FALSE(core.has_run());
}

TEST_F(CoreTest, ItTakesACycleAnInstructionAndThenSleepsForFree) {
    start({li(t0, 2000), addi(t0, t0, -1), bne(t0, zero, -4)});
    EXPECT_EQ(scheduler().run(), Scheduler::Halt::kIdle);
    EXPECT_EQ(core.retired(), 4 + 1 + 4000 + 1);
    EXPECT_EQ(core.time(), 4006ns);
    EXPECT_EQ(core.activity(), Activity::kAsleep);
}

TEST_F(CoreTest, ItsTimerWakesItAtTheExactCycle) {
    board.deadline.set(12'345ns);
    start({kEnableInterrupts[0], kEnableInterrupts[1], kWfi, csrr(a0, cycle), csrw(mie, zero)});
    scheduler().run();
    EXPECT_EQ(x(a0), 12'345);
}

TEST_F(CoreTest, ADeadlineMovedWhileItSleepsIsTheOneThatCounts) {
    board.deadline.set(5us);
    start({kEnableInterrupts[0], kEnableInterrupts[1], kWfi, csrr(a0, cycle), csrw(mie, zero)});
    at(3us, [&] { board.deadline.set(9us); });
    scheduler().run();
    EXPECT_EQ(x(a0), 9000);
}

TEST_F(CoreTest, TheTimerLineFallsAsSoonAsItsOwnStoreMovesTheDeadline) {
    board.deadline.set(0ns);
    board.device.on_access = [&](Time) { board.deadline.set(1s); };
    start({csrr(a0, mip), sw(zero, 0, s0), csrr(a1, mip)});
    scheduler().run();
    EXPECT_EQ(x(a0), 0x80);
    EXPECT_EQ(x(a1), 0);
}

TEST_F(CoreTest, AnInterruptFromJustBeforeItsWfiIsNotLost) {
    // The core runs ahead and is asleep at 407 ns before the interrupt at 400 ns is simulated.
    start({kEnableInterrupts[0], kEnableInterrupts[1], li(t0, 200), addi(t0, t0, -1),
           bne(t0, zero, -4), kWfi, csrr(a0, cycle), csrw(mie, zero)});
    at(400ns, [&] { board.irq.set(true); });
    scheduler().run();
    EXPECT_EQ(x(a0), 408);
}

TEST_F(CoreTest, ItTouchesASharedRegisterOnceAndOnlyWhenTheRestHaveCaughtUp) {
    std::vector<Time> shared;
    std::vector<Time> own;
    board.shared.on_access = [&](Time time) { shared.insert(shared.end(), {now(), time}); };
    board.device.on_access = [&](Time time) { own.insert(own.end(), {now(), time}); };
    start({sw(zero, 0, s0), sw(zero, 0, s1)});
    scheduler().run();
    EXPECT_THAT(own, testing::ElementsAre(0ns, 4ns));
    EXPECT_THAT(shared, testing::ElementsAre(5ns, 5ns));
    EXPECT_EQ(core.retired(), 7);
}

TEST_F(CoreTest, ATargetThatWaitsStallsIt) {
    board.shared.on_access = [](Time) { sc_core::wait(to_sc(3us)); };
    start({sw(zero, 0, s1), csrr(a0, cycle)});
    scheduler().run();
    EXPECT_EQ(x(a0), 3005);
}

TEST_F(CoreTest, AStopFromADeviceTakesEffectBeforeTheNextInstruction) {
    board.device.on_access = [](Time) { scheduler().stop(); };
    start({sw(zero, 0, s0), li(a0, 1)});
    EXPECT_EQ(scheduler().run(), Scheduler::Halt::kStopped);
    EXPECT_EQ(x(a0), 0);
    scheduler().run();
    EXPECT_EQ(x(a0), 1);
}

class CoreWithDmi : public CoreTest, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(OnAndOff, CoreWithDmi, testing::Bool());

TEST_P(CoreWithDmi, CodeInSharedMemoryPaysOnlyForItsLoadsAndStores) {
    options().dmi = GetParam();
    board.entry.set(kSram);
    start({li(t0, 100), ld(a0, 0, s1), addi(a0, a0, 3), sd(a0, 0, s1), addi(t0, t0, -1),
           bne(t0, zero, -16)},
          kSram + 0x800, kSram);
    scheduler().run();
    EXPECT_EQ(x(a0), 300);
    EXPECT_EQ(core.retired(), 506);
    EXPECT_EQ(core.time(), 506ns + 201 * kSramLatency);
}

TEST_F(CoreTest, ADmaWriteOverItsLoopTakesEffect) {
    start({jump(0), li(a0, 1)});
    at(10us, [&] {
        Time delay{};
        board.dma.store(kRamAlias + 16, kNop, delay);
    });
    EXPECT_EQ(scheduler().run(1ms), Scheduler::Halt::kIdle);
    EXPECT_EQ(x(a0), 1);
}

TEST_F(CoreTest, ItsOwnWriteThroughTheGlobalAddressOfItsCodeTakesEffect) {
    start({li(t0, kNop), sw(t0, 24, s1), li(a0, 1)}, kRamAlias);
    scheduler().run();
    EXPECT_EQ(x(a0), 0);
}

TEST_F(CoreTest, ResetRestartsItAndKeepsItsRam) {
    start({addi(a1, a1, 1), ld(a0, 0, s1), addi(a0, a0, 1), sd(a0, 0, s1)}, MAIA_RAM_BASE + 0x800);
    at(1us, [&] {
        board.run.set(false);
        board.run.set(true);
        timer.set(2us);
        if (now() == 2us) {
            timer.cancel();
            board.reset();
        }
    });
    scheduler().run();
    EXPECT_EQ(x(a0), 3);
    EXPECT_EQ(x(a1), 1);
    EXPECT_EQ(core.retired(), 3 * 9);
}

TEST_F(CoreTest, ATrapLoopIsReportedOnceAndCostsNothingMore) {
    std::vector<CoreLockedUp> events;
    const Listener<CoreLockedUp> listener([&](const auto& event) { events.push_back(event); });
    start({lw(a0, 64, zero)});
    EXPECT_EQ(scheduler().run(), Scheduler::Halt::kIdle);
    ASSERT_EQ(events.size(), 1);
    EXPECT_EQ(events[0].first, (riscv::Trap{riscv::Cause::kLoadFault, MAIA_RAM_BASE + 16, 64}));
    EXPECT_EQ(events[0].looping, (riscv::Trap{riscv::Cause::kFetchFault, 0, 0}));
}

class CoreWithHtif : public CoreTest {
protected:
    static constexpr Address kToHost = MAIA_RAM_BASE + 0x800;

    void SetUp() override { core.attach_htif(kToHost, kToHost + 8); }

    std::string printed;
    std::vector<uint64_t> exits;
    Listener<ConsoleOutput> console{[this](const auto& event) { printed += event.text; }};
    Listener<GuestExit> exit{[this](const auto& event) { exits.push_back(event.code); }};
};

TEST_F(CoreWithHtif, ACommandMayBeStoredInHalvesInEitherOrder) {
    start({lui(t1, 0x01010), li(t0, 'a'), sw(t0, 0, s1), sw(t1, 4, s1), li(t0, 'b'), sw(t1, 4, s1),
           sw(t0, 0, s1), li(t0, 7), sd(t0, 0, s1), li(a0, 1)},
          kToHost);
    scheduler().run();
    EXPECT_EQ(printed, "ab");
    EXPECT_THAT(exits, testing::ElementsAre(3));
    EXPECT_EQ(x(a0), 0);
}

TEST_F(CoreWithHtif, AnExitStoredAsOneWordIsSeenInTheEnd) {
    start({li(t0, 1), sw(t0, 0, s1), jump(-4)}, kToHost);
    EXPECT_EQ(scheduler().run(1ms), Scheduler::Halt::kIdle);
    EXPECT_THAT(exits, testing::ElementsAre(0));
}

}  // namespace
}  // namespace maia
