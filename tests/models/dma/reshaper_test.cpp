// The reshaper's operations, made with the builders that firmware and applications use.
#include <maia/descriptor.h>

#include <cstring>

#include "tests/models/dma/dma_bench.hpp"

namespace maia {
namespace {

using testing::DoubleNear;

template <class T>
Bytes bytes_for(std::initializer_list<T> values) {
    Bytes bytes(values.size() * sizeof(T));
    std::memcpy(bytes.data(), values.begin(), bytes.size());
    return bytes;
}

class Reshaping : public DmaBench {
protected:
    Reshaping() {
        bus.map(sram_of(tile + 1), second_tile);
        bus.map(sram_of(tile + 2), third_tile);
    }

    /// Runs the descriptor, and leaves the queue ready for another.
    uint32_t perform(const maia_descriptor& descriptor) {
        submit(tile, descriptor);
        run(1ms);
        const uint32_t error = error_of(tile);
        write(queue_of(tile) + MAIA_QUEUE__COMMAND, MAIA_QUEUE__COMMAND__FLUSH_bm);
        return error;
    }

    const Address indices = here + 0x1000;
    Memory second_tile{"second_tile", kSramSize};
    Memory third_tile{"third_tile", kSramSize};
};

TEST_F(Reshaping, PacksMxfp4AsAScaleAndThenTheEvenElementInTheLowNibble) {
    put(here, bytes_for<float>({8, -48, 4}));
    put(there, Bytes(18, 0xee));
    ASSERT_EQ(perform(maia_convert_descriptor(there, MAIA_TYPE_MXFP4, here, MAIA_TYPE_F32, 3)), 0);
    // The scale is 8, which leaves 1, -6 and 0.5.
    EXPECT_EQ(get(there, 18),
              (Bytes{130, 0xf2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xee}));
}

TEST_F(Reshaping, PadsEachAxisWithThePattern) {
    put(here, {1, 2, 3, 4});
    maia_descriptor copy = maia_copy_descriptor(there, here, 2);
    maia_set_rows(&copy, 2);
    copy.pattern = 9;
    maia_pad(&copy, 2, 1, 0);
    maia_pad(&copy, 3, 0, 1);
    ASSERT_EQ(perform(copy), 0);
    EXPECT_EQ(get(there, 10), (Bytes{9, 9, 9, 1, 2, 9, 3, 4, 9, 0}));
}

TEST_F(Reshaping, GathersRowsAndConvertsThem) {
    put(here, {1, 2, 3, 4, 5, 6});
    put(indices, bytes_for<uint32_t>({2, 0, 2}));
    maia_descriptor gather = maia_convert_descriptor(there, MAIA_TYPE_F32, here, MAIA_TYPE_U8, 2);
    maia_gather_rows(&gather, indices, 3, 3);
    ASSERT_EQ(perform(gather), 0);
    EXPECT_EQ(get(there, 24), bytes_for<float>({5, 6, 1, 2, 5, 6}));
}

TEST_F(Reshaping, AddsEveryScatteredRowEvenToTheSamePlace) {
    put(here, bytes_for<float>({1, 2, 4}));
    put(there, bytes_for<float>({10, 20}));
    put(indices, bytes_for<uint32_t>({1, 0, 1}));
    maia_descriptor scatter = maia_add_descriptor(there, here, MAIA_TYPE_F32, 1);
    maia_scatter_rows(&scatter, indices, 3, 2);
    ASSERT_EQ(perform(scatter), 0);
    EXPECT_EQ(get(there, 8), bytes_for<float>({12, 25}));
}

TEST_F(Reshaping, HaltsAtAnIndexOutOfRangeWithAnInterruptAndWritesNothingForIt) {
    put(here, {1, 2});
    put(indices, bytes_for<uint32_t>({0, 2}));
    maia_descriptor scatter = maia_copy_descriptor(there, here, 1);
    maia_scatter_rows(&scatter, indices, 2, 2);
    EXPECT_EQ(perform(scatter), MAIA_QUEUE_ERROR_INDEX);
    EXPECT_EQ(read<uint64_t>(queue_of(tile) + MAIA_QUEUE__ERROR_ADDRESS), indices + 4);
    EXPECT_EQ(read(queue_of(tile) + MAIA_QUEUE__INTR_STATE), MAIA_QUEUE__INTR_STATE__ERROR_bm);
    EXPECT_EQ(get(there + 2, 1), Bytes{0});
    scatter.index_limit = 3;
    EXPECT_EQ(perform(scatter), 0);
    EXPECT_EQ(get(there, 3), (Bytes{1, 0, 2}));
}

TEST_F(Reshaping, MulticastsInTheTimeOfOneRead) {
    constexpr uint32_t kBytes = 1'000'000;
    put(there, sample_bytes(kBytes));
    maia_descriptor copy = maia_copy_descriptor(here, there, kBytes);
    maia_multicast(&copy, 0, 0b110);
    ASSERT_EQ(perform(copy), 0);
    EXPECT_THAT(seconds_taken(tile), DoubleNear(kBytes / kSramBytesASecond + 5e-9, 1e-10));
    EXPECT_EQ(get(here, 1), Bytes{0});
    EXPECT_TRUE(get(here + MAIA_UNIT_SIZE, kBytes) == sample_bytes(kBytes));
    EXPECT_TRUE(get(here + 2 * MAIA_UNIT_SIZE, kBytes) == sample_bytes(kBytes));
}

TEST_F(Reshaping, PaysForAnAdditionsReadOfItsDestination) {
    ASSERT_EQ(perform(maia_add_descriptor(there, here, MAIA_TYPE_I32, 250'000)), 0);
    EXPECT_THAT(seconds_taken(tile), DoubleNear(2e6 / kSramBytesASecond + 15e-9, 1e-10));
}

TEST_F(Reshaping, PaysForTheBytesOfEachEndsOwnType) {
    ASSERT_EQ(perform(maia_convert_descriptor(there + 0x800000, MAIA_TYPE_MXFP4, there,
                                              MAIA_TYPE_BF16, 320'000)),
              0);
    EXPECT_THAT(seconds_taken(tile),
                DoubleNear((640e3 + 170e3) / kSramBytesASecond + 10e-9, 1e-10));
}

TEST_F(Reshaping, NamesWhatIsWrongWithAnOperation) {
    const maia_descriptor good =
        maia_convert_descriptor(there, MAIA_TYPE_MXFP8, here, MAIA_TYPE_F32, 64);
    const auto error_with = [&](auto change) {
        maia_descriptor descriptor = good;
        change(descriptor);
        return perform(descriptor);
    };
    EXPECT_EQ(error_with([](auto& d) { d.source_type = 99; }), MAIA_QUEUE_ERROR_TYPES);
    EXPECT_EQ(error_with([](auto& d) { d.source_type = MAIA_TYPE_RAW; }), MAIA_QUEUE_ERROR_TYPES);
    EXPECT_EQ(error_with([](auto& d) { d.source_lane = 1; }), MAIA_QUEUE_ERROR_TYPES);
    EXPECT_EQ(error_with([](auto& d) { d.mode = 0x80; }), MAIA_QUEUE_ERROR_RESERVED);
    EXPECT_EQ(error_with([](auto& d) { d.destination.stride[3] = 2; }), MAIA_QUEUE_ERROR_BLOCKS);
    EXPECT_EQ(error_with([](auto& d) { d.pad_after[3] = 65; }), MAIA_QUEUE_ERROR_PADDING);
    EXPECT_EQ(error_with([](auto& d) { d.multicast_tiles = 1; }), MAIA_QUEUE_ERROR_MULTICAST);
    EXPECT_EQ(perform(maia_add_descriptor(maia_hbm_base(1, 0), here, MAIA_TYPE_F32, 1)),
              MAIA_QUEUE_ERROR_ADD);
    EXPECT_EQ(perform(good), MAIA_QUEUE_ERROR_NONE);
}

}  // namespace
}  // namespace maia
