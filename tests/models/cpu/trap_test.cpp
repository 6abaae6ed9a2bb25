// Exceptions, interrupts, sleep and trap loops.

#include "tests/models/cpu/hart_rig.hpp"

namespace maia::riscv {
namespace {

using Traps = HartTest;
using Interrupts = HartTest;
using TrapLoops = HartTest;
using Atomics = HartTest;

constexpr uint64_t kAllInterrupts = 0x888;

TEST_F(Traps, ABusErrorIsPreciseAndGivesTheAddress) {
    state.x[t0] = kNothing;
    run({li(a0, 1), ld(a0, 8, t0), li(a0, 3)});
    EXPECT_EQ(trap(), (Trap{Cause::kLoadFault, kRam + 4, kNothing + 8}));
    EXPECT_EQ(state.x[a0], 1);

    run({sd(a0, 16, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kStoreFault, kRam, kNothing + 16}));
    run({jalr(zero, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kFetchFault, kNothing, kNothing}));
}

TEST_F(Traps, AMisalignedAccessWorksUnlessItLeavesTheRam) {
    state.x[t0] = kRam + kRamSize;
    state.x[t1] = 0x1122'3344'5566'7788;
    run({sd(t1, -11, t0), lw(a0, -9, t0), sd(t1, -7, t0)});
    EXPECT_EQ(state.x[a0], 0x3344'5566);
    EXPECT_EQ(trap(), (Trap{Cause::kStoreFault, kRam + 8, kRam + kRamSize}));
    EXPECT_EQ(*hart.ram().at(kRam + kRamSize - 1), 0);
}

TEST_F(Traps, ATrappingInstructionTakesACycleButDoesNotRetire) {
    run({kNop, kEcall});
    EXPECT_EQ(state.retired, 2);  // The nop, and the handler's wfi.
    EXPECT_EQ(state.clock, 3);
}

TEST_F(Atomics, AMisalignedOneTraps) {
    state.x[t0] = kData + 4;
    run({amoadd_d(a0, a0, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kMisalignedStore, kRam, kData + 4}));
    run({lr_d(a0, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kMisalignedLoad, kRam, kData + 4}));
}

TEST_F(Atomics, AnotherInitiatorsWriteBreaksAReservation) {
    for (const uint64_t address : {kData, kOutside}) {
        state.x[t0] = address;
        run({lr_d(a0, t0)});
        put(address + 8, {1});
        run({sc_d(a1, a0, t0), lr_d(a0, t0)});
        EXPECT_EQ(state.x[a1], 0);

        put(address + 4, {address == kData ? 0U : 1U});  // In the RAM, even of the same value.
        run({sc_d(a1, a0, t0)});
        EXPECT_EQ(state.x[a1], 1);
    }
}

TEST_F(Interrupts, TheTimerArrivesAtItsOwnCycleWhereverThatFallsInABlock) {
    put(kRam, Program(200, addi(a0, a0, 1)));
    state.mie = kAllInterrupts;
    for (uint64_t cycles = 0; cycles < 150; ++cycles) {
        state.x[a0] = 0;
        state.status.mie = true;
        hart.inputs.timer_cycle = state.clock + cycles;
        put(kHandler, {csrw(mie, zero), kWfi});
        run_from(kRam);
        ASSERT_EQ(trap(), (Trap{Cause::kTimerInterrupt, kRam + 4 * cycles, 0}));
        ASSERT_EQ(state.x[a0], cycles);
        state.mie = kAllInterrupts;
    }
}

TEST_F(Interrupts, APendingOneIsTakenRightAfterItIsEnabled) {
    hart.inputs.software_interrupt = true;
    state.mie = kAllInterrupts;
    put(kHandler, {csrw(mie, zero), kWfi});
    run({li(t0, 8), csrs(mstatus, t0), kNop});
    EXPECT_EQ(trap(), (Trap{Cause::kSoftwareInterrupt, kRam + 8, 0}));
}

TEST_F(Interrupts, VectoredOnesGoByPriorityToTheirOwnEntries) {
    state.mtvec = kHandler | 1;
    state.mie = kAllInterrupts;
    const auto entry_for = [&](Hart::Inputs inputs) {
        hart.inputs = inputs;
        state.status.mie = true;
        hart.run(state.clock + 1);
        return (state.pc - 4 - kHandler) / 4;
    };
    put(kHandler, Program(16, kNop));
    EXPECT_EQ(entry_for({true, true, 0}), 11);
    EXPECT_EQ(entry_for({true, false, 0}), 3);
    EXPECT_EQ(entry_for({false, false, 0}), 7);
}

TEST_F(Interrupts, WfiDoesNotSleepThroughOneThatIsPendingButMasked) {
    hart.inputs.external_interrupt = true;
    state.mie = kAllInterrupts;
    run({kWfi, li(a0, 1), csrw(mie, zero)});
    EXPECT_EQ(state.x[a0], 1);
    EXPECT_EQ(state.mcause, 0);
}

TEST_F(TrapLoops, AVectorThatPointsAtNothingLocksUpNamingBothTraps) {
    state.mtvec = 0;
    EXPECT_EQ(run({kNop, kIllegal}), Hart::Stop::kLockedUp);
    EXPECT_EQ(state.trap_loop.first, (Trap{Cause::kIllegalInstruction, kRam + 4, kIllegal}));
    EXPECT_EQ(state.trap_loop.last, (Trap{Cause::kFetchFault, 0, 0}));
}

TEST_F(TrapLoops, AHandlerThatPushesOnABadStackLocksUp) {
    put(kHandler, {bne(a0, zero, 4), addi(sp, sp, -128), sd(ra, 0, sp)});
    EXPECT_EQ(run({kEcall}), Hart::Stop::kLockedUp);
    EXPECT_EQ(state.trap_loop.first.cause, Cause::kMachineCall);
    EXPECT_EQ(state.trap_loop.last.pc, kHandler + 8);
}

TEST_F(TrapLoops, AHandlerThatCountsAndThenFaultsLocksUp) {
    state.x[t0] = kData;
    put(kHandler, {addi(a0, a0, 1), sd(a0, 0, t0), kIllegal});
    EXPECT_EQ(run({kEcall}), Hart::Stop::kLockedUp);
}

TEST_F(TrapLoops, AHandlerThatSavesRegistersAndBranchesToAFaultLocksUp) {
    state.x[t0] = kData;
    put(kHandler, {sd(t0, 0, t0), csrr(a0, mcause), bne(a0, zero, 8), kMret, kEbreak});
    EXPECT_EQ(run({kEcall}), Hart::Stop::kLockedUp);
}

TEST_F(TrapLoops, TheFirstTrapIsNotOneThatWasHandled) {
    put(kHandler, {csrr(t0, mepc), addi(t0, t0, 4), csrw(mepc, t0), csrw(mtvec, zero), kMret});
    EXPECT_EQ(run({kEcall, kEbreak}), Hart::Stop::kLockedUp);
    EXPECT_EQ(state.trap_loop.first, (Trap{Cause::kBreakpoint, kRam + 4, 0}));
}

TEST_F(TrapLoops, FaultsHandledWithoutMretAreNoLoop) {
    // The count is kept in memory, so the registers are the same at every fault.
    put(kData, {5000});
    state.x[t0] = kData;
    put(kHandler, {lw(a0, 0, t0), addi(a0, a0, -1), sw(a0, 0, t0), bne(a0, zero, 8), kWfi,
                   li(a0, 0), kIllegal});
    EXPECT_EQ(run({kIllegal}), Hart::Stop::kAsleep);
}

TEST_F(TrapLoops, ASearchForMemoryIsNoLoop) {
    state.x[t0] = kOutside - 8 * 5000;
    put(kHandler, {addi(t0, t0, 8), ld(a0, 0, t0), kWfi});
    EXPECT_EQ(run({kEcall}), Hart::Stop::kAsleep);
    EXPECT_EQ(state.x[t0], kOutside);
}

}  // namespace
}  // namespace maia::riscv
