// CSRs, counters, user mode and physical memory protection, against the privileged specification.

#include <bit>

#include "tests/models/cpu/hart_rig.hpp"

namespace maia::riscv {
namespace {

constexpr uint8_t kR = 1, kW = 2, kX = 4, kTor = 8, kNa4 = 16, kNapot = 24, kLock = 128;

class Privileged : public HartTest {
protected:
    void protect(unsigned entry, uint8_t config, uint64_t address, uint64_t napot_size = 0) {
        state.pmp.write_address(entry, address / 4 | (napot_size == 0 ? 0 : napot_size / 8 - 1));
        state.pmp.write_config(entry, config);
        hart.drop_caches();
    }

    /// The cause that a program ends with in user mode: kUserCall if it runs to its end.
    Cause as_user(Program program) {
        protect(15, kNapot | kX, kRam, 0x1000);
        program.push_back(kEcall);
        state.privilege = Privilege::kUser;
        run(program);
        return trap().cause;
    }

    uint64_t written(uint32_t csr, uint64_t value) {
        state.x[t0] = value;
        run({csrw(csr, t0), csrr(a0, csr)});
        EXPECT_EQ(state.mcause, 0);
        return state.x[a0];
    }
};

using Csrs = Privileged;
using Protection = Privileged;

TEST_F(Csrs, AbsentOnesTrap) {
    for (const uint32_t csr : {satp, medeleg, pmpcfg1, CsrNumber{0x7b0}, CsrNumber{0xc80}}) {
        run({csrr(a0, csr)});
        EXPECT_EQ(trap(), (Trap{Cause::kIllegalInstruction, kRam, csrr(a0, csr)}));
    }
}

TEST_F(Csrs, WritingAReadOnlyOneTrapsEvenWithItsOwnValue) {
    run({csrr(t0, mhartid), csrs(mhartid, t0)});
    EXPECT_EQ(trap().pc, kRam + 4);
}

TEST_F(Csrs, OnlyLegalValuesStick) {
    EXPECT_EQ(written(tselect, 1), 0);
    EXPECT_EQ(written(tdata1, UINT64_MAX), 0);
    EXPECT_EQ(written(misa, 0), 0x8000'0000'0010'112d);
    EXPECT_EQ(written(mepc, 0x1003), 0x1002);
    EXPECT_EQ(written(mip, UINT64_MAX), 0);
    EXPECT_EQ(written(pmpaddr0, UINT64_MAX), (uint64_t{1} << 54) - 1);
    EXPECT_EQ(written(mstatus, UINT64_MAX), 0x8000'0002'0022'7888);
    EXPECT_EQ(written(mstatus, 0x800), 0x2'0000'0000);  // There is no supervisor mode for MPP.
    EXPECT_EQ(written(mie, UINT64_MAX), 0x888);
}

TEST_F(Csrs, CountersCountInstructionsFromTheOneAfterAWrite) {
    run({li(t0, 100), csrw(minstret, t0), csrr(a0, instret), csrw(mcycle, t0), kNop, kNop,
         csrr(a1, cycle), csrr(a2, minstret)});
    EXPECT_EQ(state.x[a0], 100);
    EXPECT_EQ(state.x[a1], 102);
    EXPECT_EQ(state.x[a2], 105);
}

TEST_F(Csrs, AnInhibitedCounterStandsStillAndThenCarriesOn) {
    run({li(t0, 4), csrw(mcountinhibit, t0), kNop, csrr(a0, instret), csrr(a1, cycle),
         csrw(mcountinhibit, zero), kNop, csrr(a2, instret)});
    EXPECT_EQ(state.x[a0], 2);
    EXPECT_EQ(state.x[a1], 4);
    EXPECT_EQ(state.x[a2], 3);
}

TEST_F(Csrs, UserModeReadsOnlyTheCountersThatAreEnabled) {
    written(mcounteren, 0b010);
    EXPECT_EQ(as_user({csrr(a0, time_csr)}), Cause::kUserCall);
    EXPECT_EQ(as_user({csrr(a0, cycle)}), Cause::kIllegalInstruction);
    EXPECT_EQ(as_user({csrr(a0, mscratch)}), Cause::kIllegalInstruction);
    EXPECT_EQ(as_user({kMret}), Cause::kIllegalInstruction);
}

TEST_F(Csrs, TimeoutWaitForbidsWfiInUserMode) {
    state.status.tw = true;
    EXPECT_EQ(as_user({kWfi}), Cause::kIllegalInstruction);
}

TEST_F(Csrs, FloatingPointTrapsWhileOffAndDirtiesItsStateWhenOn) {
    for (const uint32_t instruction : {fadd_d(0, 1, 2, 0), csrr(a0, fflags)}) {
        run({instruction});
        EXPECT_EQ(trap(), (Trap{Cause::kIllegalInstruction, kRam, instruction}));
    }
    state.status.fs = FloatStatus::kClean;
    run({csrr(a0, fflags)});
    EXPECT_EQ(state.status.fs, FloatStatus::kClean);
    run({fadd_d(0, 1, 2, 0)});
    EXPECT_EQ(state.status.fs, FloatStatus::kDirty);
}

TEST_F(Csrs, AReservedRoundingModeTrapsOnlyWhenUsed) {
    state.status.fs = FloatStatus::kInitial;
    run({li(t0, 5), csrw(frm, t0), fadd_d(0, 1, 2, 0), fadd_d(0, 1, 2, 7)});
    EXPECT_EQ(trap(), (Trap{Cause::kIllegalInstruction, kRam + 12, fadd_d(0, 1, 2, 7)}));
}

TEST_F(Protection, UserModeMayDoOnlyWhatAnEntryAllows) {
    state.x[t0] = kData;
    EXPECT_EQ(as_user({ld(a0, 0, t0)}), Cause::kLoadFault);
    protect(0, kNapot | kR, kData, 64);
    EXPECT_EQ(as_user({ld(a0, 0, t0), ld(a0, 56, t0)}), Cause::kUserCall);
    EXPECT_EQ(as_user({ld(a0, 0, t0), ld(a0, 57, t0)}), Cause::kLoadFault);
    EXPECT_EQ(as_user({ld(a0, 0, t0), sd(a0, 0, t0)}), Cause::kStoreFault);
    EXPECT_EQ(as_user({amoadd_d(a0, a0, t0)}), Cause::kStoreFault);
    EXPECT_EQ(as_user({jalr(zero, t0)}), Cause::kFetchFault);
}

TEST_F(Protection, TheLowestEntryThatMatchesAnyByteDecides) {
    state.x[t0] = kData;
    protect(0, kNa4 | kR, kData + 12);
    protect(1, 0, kData);
    protect(2, kTor | kR | kW, kData + 32);
    EXPECT_EQ(as_user({sd(a0, 0, t0), lw(a0, 12, t0), sd(a0, 24, t0)}), Cause::kUserCall);
    EXPECT_EQ(as_user({sd(a0, 0, t0), sw(a0, 12, t0)}), Cause::kStoreFault);
    EXPECT_EQ(as_user({ld(a0, 0, t0), ld(a0, 8, t0)}), Cause::kLoadFault);
    EXPECT_EQ(as_user({lw(a0, -4, t0)}), Cause::kLoadFault);
}

TEST_F(Protection, CodeThatMachineModeHasRunIsStillClosedToUserMode) {
    protect(0, kNa4, kRam + 8);
    protect(1, kNapot | kX, kRam, 0x1000);
    run({kNop, kNop, kNop});
    state.privilege = Privilege::kUser;
    run_from(kRam);
    EXPECT_EQ(trap(), (Trap{Cause::kFetchFault, kRam + 8, kRam + 8}));
}

TEST_F(Protection, LockingAnEntryBindsMachineModeAtOnce) {
    state.x[t0] = kData;
    state.x[t1] = kLock | kNa4 | kR;
    protect(0, kNa4 | kR, kData);
    run({sw(a0, 0, t0), csrw(pmpcfg0, t1), sw(a0, 0, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kStoreFault, kRam + 8, kData}));
}

TEST_F(Protection, ALockedRangeKeepsItsBoundsUntilReset) {
    protect(0, 0, kData);
    protect(1, kLock | kTor, kData + 64);
    EXPECT_EQ(written(pmpaddr0, 0), kData / 4);
    EXPECT_EQ(written(pmpaddr0 + 1, 0), (kData + 64) / 4);
    EXPECT_EQ(written(pmpcfg0, kR), (kLock | kTor) << 8 | kR);
    hart.reset(kRam);
    EXPECT_EQ(written(pmpcfg0, 0), 0);
}

TEST_F(Protection, MprvGivesLoadsButNotFetchesThePreviousPrivilege) {
    state.x[t0] = kData;
    run({ld(a0, 0, t0), lui(t1, 0x20), csrs(mstatus, t1), kNop, ld(a0, 0, t0)});
    EXPECT_EQ(trap(), (Trap{Cause::kLoadFault, kRam + 16, kData}));
}

}  // namespace
}  // namespace maia::riscv
