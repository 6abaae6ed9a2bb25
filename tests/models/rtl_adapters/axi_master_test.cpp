// A design as an AXI4 manager, played by the test.

#include <numeric>

#include "tests/models/rtl_adapters/block_bench.hpp"
#include "tests/models/rtl_adapters/puppet.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Ask {
    uint64_t address;
    unsigned beats = 1;
    unsigned size = 3;
    unsigned type = axi::kIncrementing;
    unsigned id = 0;
    unsigned cache = axi::kModifiable;
};

struct WriteBeat {
    uint64_t data;
    uint64_t strobes;
    bool last;
};

struct ReadBeat {
    uint64_t data;
    uint64_t id;
    uint64_t response;
    bool last;
    unsigned edge;
};

/// Offers the queued requests and beats on a 64-bit bus, and records the answers.
class AxiMasterTest : public BlockBench {
protected:
    AxiMasterTest() {
        for (const std::string channel : {"ar", "aw"}) {
            design.add(Flow::kOutput, {{channel + "valid", 1},
                                       {channel + "addr", 64},
                                       {channel + "len", 8},
                                       {channel + "size", 3},
                                       {channel + "burst", 2},
                                       {channel + "id", 4},
                                       {channel + "cache", 4}});
        }
        design.add(Flow::kOutput, {{"wvalid", 1},
                                   {"wdata", 64},
                                   {"wstrb", 8},
                                   {"wlast", 1},
                                   {"rready", 1},
                                   {"bready", 1}});
        design.add(Flow::kInput, {{"arready", 1},
                                  {"awready", 1},
                                  {"wready", 1},
                                  {"rvalid", 1},
                                  {"rdata", 64},
                                  {"rid", 4},
                                  {"rresp", 2},
                                  {"rlast", 1},
                                  {"bvalid", 1},
                                  {"bid", 4},
                                  {"bresp", 2}});
        design.on_edge = [this] { clock(); };
        spec.masters = {{}};
    }

    /// Each byte of the RAM's first 256 then holds its own offset.
    void start() {
        place(design.make(spec));
        std::vector<uint8_t> ramp(256);
        std::iota(ramp.begin(), ramp.end(), 0);
        put(kRam, ramp);
    }

    void offer(const std::string& channel, std::deque<Ask>& asks) {
        if (design.takes(channel)) {
            asks.pop_front();
            asked_at = design.edges;
        }
        design[channel + "valid"] = asks.empty() ? 0 : 1;
        if (!asks.empty()) {
            const Ask& ask = asks.front();
            design[channel + "addr"] = ask.address;
            design[channel + "len"] = ask.beats - 1;
            design[channel + "size"] = ask.size;
            design[channel + "burst"] = ask.type;
            design[channel + "id"] = ask.id;
            design[channel + "cache"] = ask.cache;
        }
    }

    void clock() {
        if (design.takes("r")) {
            read_beats.push_back({design["rdata"], design["rid"], design["rresp"],
                                  design["rlast"] != 0, design.edges});
        }
        if (design.takes("b")) {
            write_answers.emplace_back(design["bid"], design["bresp"]);
        }
        if (design.takes("w")) {
            write_beats.pop_front();
        }
        design["wvalid"] = write_beats.empty() ? 0 : 1;
        if (!write_beats.empty()) {
            design["wdata"] = write_beats.front().data;
            design["wstrb"] = write_beats.front().strobes;
            design["wlast"] = write_beats.front().last ? 1 : 0;
        }
        offer("ar", reads);
        offer("aw", writes);
        design["rready"] = design["bready"] = design.edges % ready_every == 0 ? 1 : 0;
    }

    template <class Field>
    std::vector<uint64_t> each_read(Field field) const {
        std::vector<uint64_t> values;
        values.reserve(read_beats.size());
        for (const ReadBeat& beat : read_beats) {
            values.push_back(std::invoke(field, beat));
        }
        return values;
    }

    static uint64_t lowest_byte(const ReadBeat& beat) { return beat.data & 0xff; }

    Puppet design;
    BlockSpec spec;
    std::deque<Ask> reads, writes;
    std::deque<WriteBeat> write_beats;
    std::vector<ReadBeat> read_beats;
    std::vector<std::pair<uint64_t, uint64_t>> write_answers;
    unsigned asked_at = 0;
    unsigned ready_every = 1;
};

TEST_F(AxiMasterTest, EachKindOfBurstReadsItsAddressesInOrder) {
    start();
    reads = {{kRam + 0x10, 3}, {kRam + 0x30, 4, 3, axi::kWrapping}, {kRam + 8, 2, 3, axi::kFixed}};
    run(200ns);
    EXPECT_THAT(each_read(lowest_byte),
                ElementsAre(0x10, 0x18, 0x20, 0x30, 0x38, 0x20, 0x28, 8, 8));
    EXPECT_THAT(each_read(&ReadBeat::last), ElementsAre(0, 0, 1, 0, 0, 0, 1, 0, 1));
}

TEST_F(AxiMasterTest, NarrowAndUnalignedBeatsUseTheirOwnLanes) {
    start();
    reads = {{kRam + 0x25, 3, 1}};
    run(200ns);
    ASSERT_EQ(read_beats.size(), 3U);
    EXPECT_EQ(read_beats[0].data >> 40 & 0xff, 0x25U);
    EXPECT_EQ(read_beats[1].data >> 48, 0x2726U);
    EXPECT_EQ(read_beats[2].data & 0xffff, 0x2928U);
}

TEST_F(AxiMasterTest, OnlyBytesWithAStrobeAreWritten) {
    start();
    writes = {{kRam + 2, 2, 3, axi::kIncrementing, 9}};
    write_beats = {{0xa7a6a5a4a3a2a1a0, 0b1011'0100, false}, {0xb7b6b5b4b3b2b1b0, 0b0001, true}};
    run(200ns);
    EXPECT_THAT(get(kRam, 10), ElementsAre(0, 1, 0xa2, 3, 0xa4, 0xa5, 6, 0xa7, 0xb0, 9));
    EXPECT_THAT(write_answers, ElementsAre(std::pair(9, axi::kOkay)));
}

TEST_F(AxiMasterTest, DataComesAfterThePathsLatencyWithOrWithoutDmi) {
    start();
    // The first read opens the page to DMI, and the second uses it.
    for (int round = 0; round < 2; ++round) {
        read_beats.clear();
        reads = {{kRam, 2}};
        run(200ns);
        EXPECT_THAT(each_read(&ReadBeat::edge), ElementsAre(asked_at + 21, asked_at + 22));
    }
}

TEST_F(AxiMasterTest, OnlyAModifiableBurstIsMerged) {
    struct Lengths : AccessWatcher {
        virtual ~Lengths() = default;
        void on_access(const Payload& payload, Time /*time*/) override {
            seen.push_back(payload.get_data_length());
        }
        std::vector<unsigned> seen;
    } lengths;
    start();
    ram.add_watcher(lengths);
    reads = {{kRam, 2}, {.address = kRam, .beats = 2, .cache = 0}};
    run(200ns);
    EXPECT_THAT(lengths.seen, ElementsAre(16, 8, 8));
}

TEST_F(AxiMasterTest, UnderStressIdsPassEachOtherButEachKeepsItsOrder) {
    spec.stress.stalls = 0.5;
    ready_every = 3;
    start();
    for (unsigned index = 0; index < 30; ++index) {
        reads.push_back({kRam + 8 * uint64_t{index}, 1, 3, axi::kIncrementing, index % 3});
    }
    run(2us);
    ASSERT_EQ(read_beats.size(), 30U);
    EXPECT_FALSE(std::ranges::is_sorted(each_read(lowest_byte)));
    std::array<uint64_t, 3> next{0, 8, 16};
    for (const ReadBeat& beat : read_beats) {
        EXPECT_EQ(lowest_byte(beat), std::exchange(next.at(beat.id), next.at(beat.id) + 24));
    }
    EXPECT_THAT(failures, IsEmpty());
}

TEST_F(AxiMasterTest, ASeededErrorWritesNothing) {
    spec.stress.errors = 0.5;
    start();
    for (uint64_t index = 0; index < 32; ++index) {
        writes.push_back({kRam + 8 * index});
        write_beats.push_back({0xff, 1, true});
    }
    run(1us);
    ASSERT_EQ(write_answers.size(), 32U);
    unsigned errors = 0;
    for (size_t index = 0; index < 32; ++index) {
        const bool failed = write_answers[index].second == axi::kSlaveError;
        errors += failed ? 1 : 0;
        EXPECT_EQ(get(kRam + 8 * index, 1)[0], failed ? 8 * index : 0xff);
    }
    EXPECT_NEAR(errors, 16, 10);
}

TEST_F(AxiMasterTest, WindowsTranslateAndAllElseIsADecodeError) {
    spec.masters[0].windows = {{0x8000, kRam + 0x40, 0x10}, {0x9000, 0x7000'0000, 0x10}};
    start();
    reads = {{0x8008}, {0x8008, 2}, {0x9000}};
    run(200ns);
    EXPECT_EQ(lowest_byte(read_beats.at(0)), 0x48U);
    EXPECT_THAT(each_read(&ReadBeat::response),
                ElementsAre(axi::kOkay, axi::kDecodeError, axi::kDecodeError, axi::kSlaveError));
    EXPECT_THAT(guest_errors, ElementsAre(HasSubstr("read 0x8008 to 0x8017, which no window"),
                                          HasSubstr("where there is nothing")));
}

TEST_F(AxiMasterTest, AResetDropsAHalfWrittenBurstAndTheAnswersOwed) {
    start();
    reads = {{kRam, 16}};
    writes = {{kRam, 2}};
    write_beats = {{UINT64_MAX, 0xff, false}};
    run(15ns);
    ASSERT_TRUE(reads.empty() && writes.empty() && write_beats.empty() && read_beats.empty());
    reset_block();
    writes = {{kRam + 8}};
    write_beats = {{0x77, 1, true}};
    run(200ns);
    EXPECT_THAT(read_beats, IsEmpty());
    EXPECT_EQ(write_answers.size(), 1U);
    EXPECT_THAT(get(kRam, 10), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 0x77, 9));
    EXPECT_THAT(failures, IsEmpty());
}

TEST_F(AxiMasterTest, AValidThatIsWithdrawnIsNamedWithItsCycle) {
    spec.stress.stalls = 1;
    place(design.make(spec));
    design.on_edge = [this] { design["arvalid"] = design.edges == 5 ? 1 : 0; };
    run(100ns);
    // Nine cycles of reset, five until it rises, one in which it is high, and then this one.
    EXPECT_THAT(failures, ElementsAre("cycle 16: arvalid fell before arready rose"));
}

TEST_F(AxiMasterTest, AnAddressThatChangesWhileItWaitsIsNamed) {
    spec.stress.stalls = 1;
    place(design.make(spec));
    design.on_edge = [this] {
        design["awvalid"] = 1;
        design["awaddr"] = design.edges / 4;
    };
    run(100ns);
    EXPECT_THAT(failures,
                ElementsAre(HasSubstr("awaddr changed while awvalid was waiting for awready")));
}

TEST_F(AxiMasterTest, AMasterThatIsToBeCheckedMustNameAContextEachWay) {
    spec.masters[0].user_is_context = true;
    design.add(Flow::kOutput, {{"aruser", 48}});
    EXPECT_EQ(bind_error_of([this] { design.make(spec); }),
              "'user_is_context' needs a port for awuser beside 'awvalid'");
}

struct BadBurst {
    std::string name;
    std::deque<Ask> writes;
    std::deque<WriteBeat> beats;
    std::string message;
};

void PrintTo(const BadBurst& burst, std::ostream* out) {
    *out << burst.name;
}

class BadBurstTest : public AxiMasterTest, public testing::WithParamInterface<BadBurst> {};

TEST_P(BadBurstTest, IsNamedAndWritesNothing) {
    spec.timeout_cycles = 50;
    start();
    writes = GetParam().writes;
    write_beats = GetParam().beats;
    run(200ns);
    EXPECT_THAT(failures, ElementsAre(HasSubstr(GetParam().message)));
    EXPECT_THAT(write_answers, IsEmpty());
}

const BadBurst kBadBursts[] = {
    {"TooWide", {{0, 1, 4}}, {}, "awsize asks for 16 bytes a beat, on a bus of 8"},
    {"Reserved", {{0, 1, 3, 3}}, {}, "awburst is 3"},
    {"LongFixed", {{0, 17, 3, axi::kFixed}}, {}, "awlen asks for 17 beats"},
    {"OddWrap", {{0, 3, 3, axi::kWrapping}}, {}, "awburst is WRAP with a length of 3"},
    {"UnalignedWrap", {{4, 2, 3, axi::kWrapping}}, {}, "awaddr is 0x4, but WRAP needs"},
    {"AcrossAPage", {{0xff8, 2}}, {}, "awaddr is 0xff8, from where 2 beats of 8 bytes cross"},
    {"EarlyLast", {{0, 2}}, {{0, 0xff, true}}, "wlast is high on beat 1 of 2"},
    {"NoLast", {{0}}, {{0, 0xff, false}}, "wlast is low on beat 1 of 1"},
    {"StrayStrobe", {{4, 1, 2}}, {{0, 0x18, true}}, "wstrb is 0x18 on beat 1, whose"},
    {"NoAddress", {}, {{0, 0xff, true}}, "awvalid has not risen in the 50 cycles"},
};

INSTANTIATE_TEST_SUITE_P(Axi, BadBurstTest, testing::ValuesIn(kBadBursts));

}  // namespace
}  // namespace maia
