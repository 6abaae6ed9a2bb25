// Real Verilated libraries: sv/scratchpad.sv, and the example's DMA engine.

#include "plugin_folder.hpp"
#include "tests/models/rtl_adapters/block_bench.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::filesystem::path plugin_file(const std::string& name) {
    return std::filesystem::path(PLUGIN_FOLDER) / (name + ".so");
}

class ScratchpadTest : public BlockBench {
protected:
    static constexpr Address kMemory = target(0);
    static constexpr Address kCountdown = target(1);
    static constexpr Address kFatal = target(1) + 4;
    static constexpr Address kFinish = target(1) + 8;
    static constexpr Address kDisplay = target(1) + 12;
    static constexpr Address kHang = target(1) + 16;
    static constexpr Address kVersion = target(1);
    static constexpr Address kPackets = target(1) + 4;
    static constexpr Address kNanoseconds = target(1) + 8;

    void start() { place(make_block("scratchpad", spec, {})); }

    BlockSpec spec{.library = plugin_file("scratchpad32"),
                   .clock = "aclk",
                   .reset = "areset",
                   .reset_active_low = false,
                   .targets = {{{"s"}, Protocol::kAxi4},
                               {{"l_"}, Protocol::kAxi4Lite},
                               {{"in"}, Protocol::kStreamIn},
                               {{"OUT_"}, Protocol::kStreamOut}},
                   .interrupts = {"alarm"},
                   .ties = {{"version", 0x42}}};
};

class ScratchpadWidthTest : public ScratchpadTest, public testing::WithParamInterface<int> {
protected:
    ScratchpadWidthTest() {
        spec.library = plugin_file(fmt::format("scratchpad{}", GetParam()));
        spec.stress.stalls = 0.3;
        start();
    }
};

TEST_P(ScratchpadWidthTest, RandomAccessesUnderStallsMatchAnArray) {
    std::vector<uint8_t> expected = random_bytes(8192, "first");
    ASSERT_EQ(put(kMemory, expected), Response::kOk);
    Random random("accesses");
    for (int round = 0; round < 200; ++round) {
        const size_t size = 1 + random.below(round % 2 == 0 ? 8 : 3000);
        const auto offset = static_cast<ptrdiff_t>(random.below(expected.size() - size));
        const std::vector<uint8_t> bytes = random_bytes(size, std::to_string(round));
        ASSERT_EQ(put(kMemory + offset, bytes), Response::kOk);
        std::ranges::copy(bytes, expected.begin() + offset);
        ASSERT_EQ(get(kMemory + offset, size), bytes);
    }
    EXPECT_EQ(get(kMemory, expected.size()), expected);
    EXPECT_THAT(failures, IsEmpty());
}

TEST_P(ScratchpadWidthTest, EachWriteToAStreamIsAPacketAndItsBytesComeBack) {
    std::vector<uint8_t> expected;
    for (const size_t size : {1, 64, 333}) {
        const std::vector<uint8_t> packet = random_bytes(size, "packet");
        ASSERT_EQ(put(target(2) + 3, packet), Response::kOk);
        std::ranges::transform(packet, std::back_inserter(expected), std::bit_not<uint8_t>());
    }
    EXPECT_EQ(read(kPackets), 3U);
    EXPECT_EQ(get(target(3), expected.size()), expected);
    EXPECT_EQ(try_write(target(3), 0), Response::kBusError);
}

INSTANTIATE_TEST_SUITE_P(Bits, ScratchpadWidthTest, testing::Values(32, 64, 128, 256, 512));

TEST_F(ScratchpadTest, ByteEnablesAndAStreamingWidthAreHonoured) {
    tlm_utils::simple_initiator_socket<ScratchpadTest> socket("outsider");
    bus.attach(socket);
    start();
    put(kMemory, std::vector<uint8_t>(4, 9));
    std::array<uint8_t, 8> data{1, 2, 3, 4, 5, 6, 7, 8};
    std::array<uint8_t, 8> enables{0xff, 0xff, 0, 0, 0, 0xff, 0, 0xff};
    Payload payload;
    payload.set_write();
    payload.set_address(kMemory);
    payload.set_data_ptr(data.data());
    payload.set_data_length(8);
    payload.set_streaming_width(4);
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(8);
    sc_core::sc_time delay;
    in_thread([&] { socket->b_transport(payload, delay); });
    EXPECT_THAT(get(kMemory, 4), ElementsAre(1, 6, 9, 8));
}

TEST_F(ScratchpadTest, ATieOffReachesItsPort) {
    start();
    EXPECT_EQ(read(kVersion), 0x42U);
}

TEST_F(ScratchpadTest, AnInterruptComesAtItsOwnCycleInTheMiddleOfAQuantum) {
    start();
    run(100ns);
    write(kCountdown, 2345);
    run(10us);
    // The write is taken at the edge of 101 ns.
    EXPECT_THAT(irq_changes, ElementsAre(101ns + 2345ns));
    EXPECT_GE(block->cycles_run(), 10'100U);
}

TEST_F(ScratchpadTest, AnInterruptFallsWithinTheAccessThatClearsIt) {
    start();
    write(kCountdown, 5);
    run(100ns);
    ASSERT_TRUE(irq.get());
    in_thread([&] {
        Time delay = 30ns;
        master->store(kCountdown, uint32_t{0}, delay);
        EXPECT_FALSE(irq.get());
    });
}

TEST_F(ScratchpadTest, TheDesignsTimeFollowsOursThroughAResetWhateverItsTimescale) {
    start();
    write(kCountdown, 5);
    run(3us);
    reset_block();
    EXPECT_FALSE(irq.get());
    run(4us);
    EXPECT_NEAR(read(kNanoseconds), 7001, 1);
}

TEST_F(ScratchpadTest, FatalGivesItsLineAndMessage) {
    start();
    run(100ns);
    EXPECT_EQ(try_write(kFatal, 17), Response::kBusError);
    EXPECT_THAT(failures, ElementsAre(testing::MatchesRegex(
                              "cycle 101: scratchpad.sv:[0-9]+: .* told to die with 17")));
}

TEST_F(ScratchpadTest, FinishEndsTheBlockAndNotTheProcess) {
    start();
    try_write(kFinish, 0);
    EXPECT_THAT(failures, ElementsAre(testing::EndsWith("$finish")));
}

TEST_F(ScratchpadTest, AnAddressThatIsNeverTakenNamesTheSignal) {
    spec.timeout_cycles = 1000;
    start();
    try_write(kHang, 0);
    EXPECT_THAT(failures, ElementsAre(HasSubstr("write of offset 0x10: L_AWREADY has stayed low")));
}

TEST_F(ScratchpadTest, DisplayIsPassedOn) {
    std::string printed;
    const Listener<BlockPrinted> listener(
        [&](const BlockPrinted& event) { printed += event.text; });
    start();
    write(kDisplay, 7);
    EXPECT_EQ(printed, "hello there 7\n");
}

TEST_F(ScratchpadTest, ATraceShowsInnerSignalsWithinItsWindow) {
    struct Sink : WaveSink {
        virtual ~Sink() = default;
        void declare(std::span<const std::string> scopes, std::string_view name, unsigned width,
                     unsigned signal) override {
            if (fmt::format("{} {} {}", fmt::join(scopes, "."), name, width) ==
                "scratchpad countdown [31:0] 32") {
                countdown = signal;
            }
        }
        void change(Time time, unsigned signal, std::string_view bits) override {
            if (signal == countdown) {
                values.emplace_back(time, std::stoul(std::string(bits), nullptr, 2));
            }
        }
        std::optional<unsigned> countdown;
        std::vector<std::pair<Time, unsigned>> values;
    } sink;
    start();
    block->trace(sink, 110ns, 112ns);
    ASSERT_TRUE(sink.countdown);
    run(100ns);
    write(kCountdown, 50);
    run(100ns);
    EXPECT_THAT(sink.values, ElementsAre(std::pair(110ns, 41), std::pair(111ns, 40)));
}

TEST_F(ScratchpadTest, ALibraryThatIsNoPluginIsRefused) {
    spec.library = plugin_file("absent");
    EXPECT_THAT(bind_error_of([&] { start(); }), HasSubstr("absent.so: cannot open shared object"));
    spec.library = __FILE__;
    EXPECT_THAT(bind_error_of([&] { start(); }), HasSubstr("cannot load"));
}

class WordDmaTest : public BlockBench, public testing::WithParamInterface<bool> {
protected:
    static constexpr uint32_t kHalf = kRamSize / 2;
    static constexpr Address kStatus = target(0) + 0x14;

    /// Four writes with a quiet cycle between. Then for each burst a plan, two addresses, 16 beats
    /// each way, two latencies and an answer; and a last plan.
    static constexpr Time kHundredBurstsDone = 1us + 11ns + 100 * (36ns + 2 * kRamLatency) + 1ns;

    void start(double stalls) {
        options().dmi = GetParam();
        place(
            make_block("dma",
                       {.library = plugin_file("word_dma"),
                        .clock = "CLK",
                        .reset = "rst_n",
                        .idle = "idle",
                        .targets = {{{"s_apb"}}},
                        .masters = {{{"m_axi"}, {{0, kRam, kRamSize}, {kRamSize, target(0), 64}}}},
                        .interrupts = {"irq"},
                        .stress = {stalls}},
                       {}));
        put(kRam, source);
        run(1us - now());
    }

    void begin_copy(uint32_t from, uint32_t to, uint32_t bytes) {
        write(target(0) + 4, from);
        write(target(0) + 8, to);
        write(target(0) + 12, bytes);
        write(target(0) + 16, 1);
    }

    const std::vector<uint8_t> source = random_bytes(10'000, "source");
};

TEST_P(WordDmaTest, CopiesUnderStalls) {
    start(0.4);
    begin_copy(0, kHalf + 12, source.size());
    run(100us);
    EXPECT_TRUE(irq.get());
    EXPECT_EQ(get(kRam + kHalf + 12, source.size()), source);
}

TEST_P(WordDmaTest, TakesTheCyclesOfItsStatesAndTheMemorysLatency) {
    start(0);
    begin_copy(0, kHalf, 100 * 64);
    run(100us);
    EXPECT_THAT(irq_changes, ElementsAre(kHundredBurstsDone));
}

TEST_P(WordDmaTest, WorksAgainAfterAResetInTheMiddleOfABurst) {
    start(0);
    // Each round's reset comes at another cycle of the first burst's read and write.
    for (int cycles = 10; cycles < 90; cycles += 3) {
        begin_copy(0, kHalf, 4096);
        run(cycles * 1ns);
        reset_block();
        run(1us);
        ASSERT_EQ(read(kStatus), 0U);
    }
    EXPECT_EQ(get(kRam + kHalf + 128, 8), std::vector<uint8_t>(8));
    begin_copy(0, kHalf, source.size());
    run(100us);
    EXPECT_EQ(get(kRam + kHalf, source.size()), source);
    EXPECT_THAT(failures, IsEmpty());
}

TEST_P(WordDmaTest, MayReadItsOwnRegisters) {
    start(0);
    begin_copy(kRamSize, kHalf, 4);
    run(1us);
    EXPECT_THAT(get(kRam + kHalf, 4), ElementsAre('W', 'D', 'M', 'A'));
}

TEST_P(WordDmaTest, ANarrowMasterNeedsAWindow) {
    const BlockSpec spec{.library = plugin_file("word_dma"),
                         .clock = "clk",
                         .reset = "rst_n",
                         .masters = {{{"m_axi"}}}};
    EXPECT_THAT(bind_error_of([&] { make_block("dma", spec, {}); }),
                HasSubstr("'m_axi_araddr' has 32 bits, too few for a global address"));
}

TEST_P(WordDmaTest, TwoBusyBlocksEachKeepTheirOwnClock) {
    const auto other = make_block("other",
                                  {.library = plugin_file("word_dma"),
                                   .clock = "clk",
                                   .reset = "rst_n",
                                   .frequency = {400'000'000},
                                   .targets = {{{"s_apb"}}},
                                   .masters = {{{"m_axi"}, {{0, kRam, kRamSize}}}}},
                                  {});
    bus.map(Range::at(target(1), kTargetSize), *other->targets[0]);
    bus.attach(*other->masters[0]);
    start(0);
    begin_copy(0, kHalf, 100 * 64);
    run(99us);
    EXPECT_THAT(irq_changes, ElementsAre(kHundredBurstsDone));
    EXPECT_EQ(other->cycles_run(), 40'000U);
}

INSTANTIATE_TEST_SUITE_P(Dmi, WordDmaTest, testing::Bool());

}  // namespace
}  // namespace maia
