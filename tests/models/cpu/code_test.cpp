// Decoded code is shared, never stale, and has no effect on what a program does.

#include <random>

#include "tests/models/cpu/hart_rig.hpp"

namespace maia::riscv {
namespace {

using Code = HartTest;

class CodeAnywhere : public HartTest, public testing::WithParamInterface<uint64_t> {};
INSTANTIATE_TEST_SUITE_P(InAndOutsideRam, CodeAnywhere, testing::Values(kRam, kOutside));

TEST_P(CodeAnywhere, AStoreToTheNextInstructionTakesEffect) {
    state.x[t1] = li(a0, 2);
    run({auipc(t0, 0), sw(t1, 8, t0), li(a0, 1)}, GetParam());
    EXPECT_EQ(state.x[a0], 2);
}

TEST_P(CodeAnywhere, AStoreToAFunctionAlreadyCalledTakesEffect) {
    put(GetParam() + 0x400, {addi(a0, a0, 1), jalr(zero, ra)});
    state.x[t0] = GetParam() + 0x400;
    state.x[t1] = addi(a0, a0, 100);
    run({sw(zero, 64, t0), jalr(ra, t0), jalr(ra, t0), sw(t1, 0, t0), jalr(ra, t0)}, GetParam());
    EXPECT_EQ(state.x[a0], 102);
}

TEST_P(CodeAnywhere, AnotherInitiatorsWriteTakesEffectInMidBlock) {
    put(GetParam(), {li(a0, 1), li(a1, 1), kWfi});
    state.pc = GetParam();
    hart.run(1);
    put(GetParam() + 4, {li(a1, 2)});
    hart.run(10);
    EXPECT_EQ(state.x[a1], 2);
}

TEST_F(Code, AStoreThatOnlyEndsInCodeTakesEffect) {
    put(kData + 8, {addi(a0, a0, 1), jalr(zero, ra)});
    state.x[t0] = kData + 8;
    state.x[t1] = uint64_t{addi(a0, a0, 100)} << 32;
    run({sw(zero, 64, t0), jalr(ra, t0), sd(t1, -4, t0), jalr(ra, t0)});
    EXPECT_EQ(state.x[a0], 101);
}

TEST_P(CodeAnywhere, ACounterRightAfterALoopIsNotDecodedAgainAndAgain) {
    state.x[a0] = 10'000;
    put(GetParam(),
        {auipc(t0, 0), addi(a0, a0, -1), bne(a0, zero, 8), kWfi, sw(a0, 24, t0), jump(-16), kNop});
    run_from(GetParam());
    EXPECT_EQ(state.x[a0], 0);
    EXPECT_LT(cache.ops(), 50);
    EXPECT_LT(fetches, 10);
}

TEST_F(Code, AnInstructionMayStraddleTwoMemories) {
    run({li(a0, 0x123)}, kRam - 2);
    EXPECT_EQ(state.x[a0], 0x123);

    state.x[t0] = kRam;
    state.x[t1] = kWfi << 16 | li(a0, 0x456) >> 16;
    run({sw(t1, 0, t0)}, kData);
    run_from(kRam - 2);
    EXPECT_EQ(state.x[a0], 0x456);
}

TEST_F(Code, AnInstructionCutOffByTheEndOfMemoryFaultsAtItsSecondHalf) {
    constexpr uint64_t kEnd = kRam + kRamSize;
    put(kEnd - 4, {li(a0, 1) << 16 | 0x0001});  // c.nop, then half of an addi
    run_from(kEnd - 4);
    EXPECT_EQ(trap(), (Trap{Cause::kFetchFault, kEnd - 2, kEnd}));
}

TEST_F(Code, HartsShareEqualCodeAndOnlyThat) {
    Hart other(kRamSize, *this, cache);
    run({li(a0, 1)});
    const size_t decoded = cache.ops();

    other.write_ram(kRam, bytes_of({li(a0, 1), kWfi}));
    other.reset(kRam);
    other.run(10);
    EXPECT_EQ(other.state().x[a0], 1);
    EXPECT_EQ(cache.ops(), decoded);

    other.write_ram(kRam, bytes_of({li(a0, 2)}));
    other.reset(kRam);
    other.run(20);
    run_from(kRam);
    EXPECT_EQ(other.state().x[a0], 2);
    EXPECT_EQ(state.x[a0], 1);
}

TEST(CodeCacheBound, HoldsWhileAProgramKeepsRewritingItself) {
    HartRig rig(64);
    for (int value = 0; value < 500; ++value) {
        rig.run({li(a0, value)});
        ASSERT_EQ(rig.state.x[a0], value);
        ASSERT_LE(rig.cache.ops(), 64);
    }
}

/// Fills a hart's memories with bytes, most of them instructions, and has it step over each trap.
void fill_with_noise(HartRig& rig, unsigned seed) {
    constexpr uint32_t kMajorOpcodes[] = {0x03, 0x07, 0x13, 0x17, 0x1b, 0x23, 0x27, 0x2f, 0x33,
                                          0x37, 0x3b, 0x43, 0x4f, 0x53, 0x63, 0x67, 0x73};
    std::mt19937_64 random(seed);
    Program noise((kOutsideSize + kHandler - kRam) / 4);
    for (uint32_t& word : noise) {
        word = random();
        if (random() % 4 != 0) {
            word &= random() % 2 == 0 ? 0x03ffff80 : 0xffffff80;
            word |= kMajorOpcodes[random() % std::size(kMajorOpcodes)];
        }
    }
    rig.put(kOutside, noise);
    rig.put(kHandler, {csrr(tp, mepc), addi(tp, tp, 2), csrw(mepc, tp), kMret});
    rig.state.status.fs = FloatStatus::kInitial;
}

/// Runs the noise in slices of `slice` cycles, throwing it to a new place every so often.
std::vector<uint64_t> run_noise(unsigned seed, uint64_t slice, size_t max_ops) {
    HartRig rig(max_ops);
    fill_with_noise(rig, seed);
    std::mt19937_64 random(seed);
    HartState& state = rig.state;
    const auto somewhere = [&] { return kOutside + random() % (kHandler - kOutside) / 2 * 2; };
    std::vector<uint64_t> trace;
    for (int round = 0; round < 50; ++round) {
        std::generate(&state.x[1], &state.x[32], somewhere);
        state.pc = somewhere();
        state.asleep = false;
        state.status.mie = true;
        state.mie = interrupt_bit(Cause::kTimerInterrupt);
        rig.hart.inputs.timer_cycle = state.clock + random() % 400;
        const uint64_t end = state.clock + 300;
        while (state.clock < end &&
               rig.hart.run(std::min(end, state.clock + slice)) == Hart::Stop::kLimit) {
        }
        trace.insert(trace.end(), state.x.begin(), state.x.begin() + 32);
        trace.insert(trace.end(), state.f.begin(), state.f.end());
        trace.insert(trace.end(), {state.pc, state.clock, state.retired, state.mepc, state.fflags});
    }
    return trace;
}

TEST(RandomBytes, RunTheSameHoweverTheyAreSlicedAndCached) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        const std::vector<uint64_t> whole = run_noise(seed, 1000, 1 << 20);
        // A cache this small holds one block, so nothing that runs from it can be stale.
        ASSERT_EQ(run_noise(seed, 1, 1), whole) << "seed " << seed;
        ASSERT_EQ(run_noise(seed, 7, 200), whole) << "seed " << seed;
    }
}

}  // namespace
}  // namespace maia::riscv
