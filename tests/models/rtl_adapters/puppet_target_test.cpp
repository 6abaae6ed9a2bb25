// A design as an APB4 or AXI4 target and as an end of a stream of words, played by the test.

#include "tests/models/rtl_adapters/block_bench.hpp"
#include "tests/models/rtl_adapters/puppet.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ApbTargetTest : public BlockBench {
protected:
    ApbTargetTest() {
        design.add(Flow::kInput, {{"psel_i", 1},
                                  {"penable_i", 1},
                                  {"pwrite_i", 1},
                                  {"addr", 8},
                                  {"pwdata_i", 32},
                                  {"pstrb_i", 4}});
        design.add(Flow::kOutput,
                   {{"prdata_o", 32}, {"pready_o", 1}, {"pslverr_o", 1}, {"idle", 1}});
        design["idle"] = design["pready_o"] = 1;
        design.on_edge = [this] {
            if (design["psel_i"] != 0) {
                cycles.push_back(fmt::format("{} {:x} {:x} {:x}", design["penable_i"],
                                             design["addr"], design["pwdata_i"],
                                             design["pstrb_i"]));
                design["prdata_o"] = 0x44332200 + design["addr"];
                design["pready_o"] = cycles.size() > wait_states ? 1 : 0;
            }
        };
        spec.targets = {{{.renames = {{"paddr", "addr"}}}}};
        spec.idle = "idle";
    }

    Puppet design;
    BlockSpec spec;
    std::vector<std::string> cycles;
    size_t wait_states = 0;
};

TEST_F(ApbTargetTest, AWideWriteTakesASetupAndAnAccessCycleForEachWord) {
    place(design.make(spec));
    write<uint64_t>(target(0) + 8, 0x11111111'22222222);
    EXPECT_THAT(cycles, ElementsAre("0 8 22222222 f", "1 8 22222222 f", "0 c 11111111 f",
                                    "1 c 11111111 f"));
}

TEST_F(ApbTargetTest, ANarrowAccessUsesItsLanes) {
    place(design.make(spec));
    write<uint16_t>(target(0) + 6, 0xbeef);
    EXPECT_EQ(cycles.back(), "1 4 beef0000 c");
    EXPECT_EQ(read<uint8_t>(target(0) + 6), 0x33);
    EXPECT_THAT(cycles.back(), testing::EndsWith(" 0"));
}

TEST_F(ApbTargetTest, WaitStatesAddToTheDelayAtTheBlocksOwnFrequency) {
    spec.frequency = {250'000'000};
    wait_states = 5;
    place(design.make(spec));
    run(1us);
    Time delay = 40ns;
    in_thread([&] { master->store(target(0), uint32_t{1}, delay); });
    EXPECT_EQ(delay, 40ns + 7 * 4ns);
}

TEST_F(ApbTargetTest, AnIdleDesignIsNotClocked) {
    place(design.make(spec));
    run(1us);
    const uint64_t after_reset = block->cycles_run();
    run(1ms);
    write(target(0), 1);
    run(1ms);
    EXPECT_EQ(block->cycles_run(), after_reset + 3);
    EXPECT_EQ(block->is_idle(), true);
}

TEST_F(ApbTargetTest, ErrorsBecomeBusErrorsThatSayWhy) {
    place(design.make(spec));
    EXPECT_EQ(try_write(target(0) + 0x100, 1), Response::kBusError);
    design["pslverr_o"] = 1;
    EXPECT_FALSE(try_read(target(0) + 4));
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("address port is too narrow"),
                                          HasSubstr("read 4 bytes at offset 0x4 of top.puppet_0, "
                                                    "which answered with an error")));
}

TEST_F(ApbTargetTest, ADesignThatNeverAnswersFailsOnce) {
    wait_states = SIZE_MAX;
    spec.timeout_cycles = 100;
    place(design.make(spec));
    run(1us);
    EXPECT_FALSE(try_read(target(0) + 4));
    EXPECT_FALSE(try_read(target(0) + 8));
    EXPECT_THAT(failures, ElementsAre("cycle 1100: no answer to a read of offset 0x4: pready_o has "
                                      "stayed low for 100 cycles"));
}

TEST_F(ApbTargetTest, EachMistakeInTheSpecificationIsNamed) {
    const auto error_with = [this](auto change) {
        BlockSpec changed = spec;
        change(changed);
        return bind_error_of([&] { design.make(changed); });
    };
    EXPECT_THAT(
        error_with([](BlockSpec& s) { s.targets[0].ports.renames.clear(); }),
        HasSubstr("no port 'paddr' for APB4's paddr\n  note: its inputs that are still free "
                  "are addr, pstrb_i, pwdata_i"));
    EXPECT_THAT(error_with([](BlockSpec& s) { s.targets[0].ports.renames["pstrobe"] = "x"; }),
                HasSubstr("no signal 'pstrobe' to rename"));
    EXPECT_THAT(error_with([](BlockSpec& s) { s.interrupts = {"psel_i"}; }),
                HasSubstr("'psel_i' is an input, but an interrupt must be an output"));
    EXPECT_THAT(error_with([](BlockSpec& s) { s.idle = "prdata_o"; }),
                HasSubstr("'prdata_o' has a width of 32, but 'idle' needs 1"));
    EXPECT_THAT(error_with([](BlockSpec& s) { s.ties["clk"] = 0; }), HasSubstr("driven already"));
    design.add(Flow::kInput, {{"mode", 2}});
    EXPECT_THAT(error_with([](BlockSpec&) {}), HasSubstr("nothing drives the design's input mode"));
    EXPECT_THAT(error_with([](BlockSpec& s) { s.ties["mode"] = 4; }),
                HasSubstr("0x4 does not fit port 'mode'"));
}

/// Takes any request at once, and answers as each test says.
class AxiTargetRulesTest : public BlockBench {
protected:
    AxiTargetRulesTest() {
        design.add(Flow::kInput, {{"arvalid", 1},
                                  {"araddr", 16},
                                  {"arlen", 8},
                                  {"arid", 2},
                                  {"rready", 1},
                                  {"awvalid", 1},
                                  {"awaddr", 16},
                                  {"wvalid", 1},
                                  {"wdata", 32},
                                  {"bready", 1}});
        design.add(Flow::kOutput, {{"arready", 1},
                                   {"rvalid", 1},
                                   {"rdata", 32},
                                   {"rid", 2},
                                   {"rlast", 1},
                                   {"rresp", 2},
                                   {"awready", 1},
                                   {"wready", 1},
                                   {"bvalid", 1}});
        design["arready"] = design["awready"] = 1;
        design.on_edge = [this] { design["rvalid"] |= design["arvalid"]; };
        place(design.make({.targets = {{.protocol = Protocol::kAxi4}}}));
    }

    Puppet design;
};

TEST_F(AxiTargetRulesTest, AWrongIdIsNamed) {
    design["rid"] = 2;
    design["rlast"] = 1;
    EXPECT_FALSE(try_read(target(0)));
    EXPECT_THAT(failures, ElementsAre(HasSubstr("rid is 0x2, but the burst under way has ID 0x0")));
}

TEST_F(AxiTargetRulesTest, AnEarlyLastIsNamed) {
    design["rlast"] = 1;
    EXPECT_FALSE(try_read<uint64_t>(target(0)));
    EXPECT_THAT(failures, ElementsAre(HasSubstr("rlast is high before the last beat")));
}

TEST_F(AxiTargetRulesTest, AnExtraBeatIsNamed) {
    design["rlast"] = 1;
    try_read(target(0));
    EXPECT_THAT(failures, ElementsAre(HasSubstr("rvalid rose with no read under way")));
}

TEST_F(AxiTargetRulesTest, AnAnswerBeforeTheDataIsNamed) {
    design.on_edge = [this] { design["bvalid"] |= design["awvalid"]; };
    EXPECT_EQ(try_write(target(0), 1), Response::kBusError);
    EXPECT_THAT(failures, ElementsAre(HasSubstr("bvalid rose before a write's address and last")));
}

TEST_F(AxiTargetRulesTest, PartOfAWordCannotBeWrittenWithoutStrobes) {
    EXPECT_EQ(try_write<uint8_t>(target(0), 1), Response::kBusError);
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("no byte strobes; write whole words")));
}

using WordStreamTest = BlockBench;

TEST_F(WordStreamTest, WordsGoInAndComeOutACycleApart) {
    Puppet design;
    design.add(Flow::kInput, {{"in_tvalid", 1}, {"in_tdata", 40}});
    design.add(Flow::kOutput, {{"out_tvalid", 1}, {"out_tdata", 40}, {"idle", 1}});
    design["idle"] = 1;
    design.on_edge = [&] {
        design["out_tvalid"] = design["in_tvalid"];
        design["out_tdata"] = design["in_tdata"] + 1;
    };
    place(design.make({.idle = "idle", .pulses_in = {{"in"}}, .pulses_out = {{"out"}}}));
    std::vector<std::pair<Time, uint64_t>> heard;
    PulseIn<uint64_t> listener;
    listener.on_pulse([&](uint64_t word) { heard.emplace_back(now(), word); });
    block->pulses_out[0].connect(listener);
    run(100ns);
    block->pulses_in[0].receive(0x55'0000'0000);
    block->pulses_in[0].receive(7);
    EXPECT_EQ(block->is_idle(), false);
    run(100ns);
    EXPECT_THAT(heard, ElementsAre(std::pair(102ns, 0x55'0000'0001), std::pair(103ns, 8)));
    EXPECT_EQ(block->is_idle(), true);
}

}  // namespace
}  // namespace maia
