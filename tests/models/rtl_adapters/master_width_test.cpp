// Random bursts from an AXI4 manager of each width, against an array.

#include <bit>

#include "tests/models/rtl_adapters/block_bench.hpp"
#include "tests/models/rtl_adapters/puppet.hpp"

namespace maia {
namespace {

/// The design's part is played from outside the kernel, by a test that waits for each handshake.
class MasterWidthTest : public BlockBench, public testing::WithParamInterface<unsigned> {
protected:
    static constexpr unsigned kPage = 4096;

    struct Burst {
        unsigned start;
        unsigned size;  ///< In bytes.
        unsigned beats;
        axi::BurstType type;

        /// The address of a beat's first byte, by the formulas of the AXI specification.
        unsigned first_of(unsigned beat) const {
            if (beat == 0 || type == axi::kFixed) {
                return start;
            }
            const unsigned next = start / size * size + beat * size;
            const unsigned boundary = start / (size * beats) * (size * beats);
            const bool has_wrapped = type == axi::kWrapping && next >= boundary + size * beats;
            return has_wrapped ? next - size * beats : next;
        }

        unsigned end_of(unsigned beat) const { return first_of(beat) / size * size + size; }
    };

    MasterWidthTest() {
        for (const std::string channel : {"ar", "aw"}) {
            design.add(Flow::kInput, {{channel + "ready", 1}});
            design.add(Flow::kOutput, {{channel + "valid", 1},
                                       {channel + "addr", 12},
                                       {channel + "len", 8},
                                       {channel + "size", 3},
                                       {channel + "burst", 2},
                                       {channel + "cache", 4}});
        }
        design.add(Flow::kOutput, {{"wvalid", 1}, {"wdata", 8 * lanes}, {"wstrb", lanes}});
        design.add(Flow::kOutput, {{"rready", 1}, {"bready", 1}});
        design.add(Flow::kInput, {{"wready", 1}, {"rvalid", 1}, {"rdata", 8 * lanes}});
        design.add(Flow::kInput, {{"bvalid", 1}});
        design.on_edge = [this] {
            if (awaited != nullptr && *awaited != 0 && *offered != 0) {
                *offered = 0;
                std::copy_n(design.bytes("rdata"), lanes, read_data.begin());
            }
        };
        place(design.make({.masters = {{.windows = {{0, kRam, kPage}}}}, .stress = {0.3}}));
        put(kRam, expected);
    }

    /// Holds the design's half of a handshake high until the other half meets it.
    void shake_hands(const std::string& own, const std::string& other) {
        offered = &design[own];
        awaited = &design[other];
        *offered = 1;
        for (int cycle = 0; cycle < 1000 && *offered != 0; ++cycle) {
            run(1ns);
        }
        ASSERT_EQ(*offered, 0U) << other << " never rose";
    }

    Burst ask(const std::string& channel) {
        Burst burst{};
        burst.type = static_cast<axi::BurstType>(random.below(3));
        burst.size = random.below(2) == 0 ? lanes : 1U << random.below(std::bit_width(lanes));
        burst.beats = burst.type == axi::kWrapping ? 2U << random.below(4) : 1 + random.below(16);
        burst.start = random.below(kPage - burst.beats * burst.size);
        burst.start -= burst.type == axi::kWrapping ? burst.start % burst.size : 0;
        design[channel + "addr"] = burst.start;
        design[channel + "len"] = burst.beats - 1;
        design[channel + "size"] = std::countr_zero(burst.size);
        design[channel + "burst"] = burst.type;
        design[channel + "cache"] = random.below(2) * axi::kModifiable;
        shake_hands(channel + "valid", channel + "ready");
        return burst;
    }

    void write_burst() {
        const Burst burst = ask("aw");
        const bool has_gaps = random.below(2) == 0;
        for (unsigned beat = 0; beat < burst.beats; ++beat) {
            std::generate_n(design.bytes("wdata"), lanes, [this] { return random.next(); });
            design["wstrb"] = 0;
            for (unsigned at = burst.first_of(beat); at < burst.end_of(beat); ++at) {
                if (!has_gaps || random.below(4) != 0) {
                    design["wstrb"] |= uint64_t{1} << at % lanes;
                    expected[at] = design.bytes("wdata")[at % lanes];
                }
            }
            shake_hands("wvalid", "wready");
        }
        shake_hands("bready", "bvalid");
    }

    void read_burst() {
        const Burst burst = ask("ar");
        for (unsigned beat = 0; beat < burst.beats; ++beat) {
            shake_hands("rready", "rvalid");
            for (unsigned at = burst.first_of(beat); at < burst.end_of(beat); ++at) {
                ASSERT_EQ(read_data[at % lanes], expected[at]) << "at " << at;
            }
        }
    }

    const unsigned lanes = GetParam() / 8;
    Puppet design;
    Random random{"bursts"};
    std::vector<uint8_t> expected = random_bytes(kPage, "first");
    std::array<uint8_t, 64> read_data{};
    uint64_t* offered = nullptr;
    const uint64_t* awaited = nullptr;
};

TEST_P(MasterWidthTest, RandomBurstsUnderStallsMatchAnArray) {
    for (int round = 0; round < 100 && !HasFailure(); ++round) {
        write_burst();
        read_burst();
    }
    EXPECT_EQ(get(kRam, kPage), expected);
    EXPECT_THAT(failures, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Bits, MasterWidthTest, testing::Values(8, 16, 32, 64, 128, 256, 512));

}  // namespace
}  // namespace maia
