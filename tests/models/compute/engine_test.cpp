#include <random>

#include "models/common/memory.hpp"
#include "models/compute/tensor_unit.hpp"
#include "models/compute/vector_processor.hpp"
#include "tests/support/queue_bench.hpp"

namespace maia {
namespace {

/// Two tiles, each with one engine where the bench looks for a queue.
class Compute : public QueueBench {
protected:
    static constexpr MemoryConfig kSram{1 << 20, {5ns, {1'000'000'000'000}}};
    static constexpr Frequency kClock{1'000'000'000};

    Compute() {
        for (const auto& [engine, sram] :
             {std::pair<CommandQueue*, Memory*>(&ttu, &ttu_sram), {&tvp, &tvp_sram}}) {
            bus.map(sram_of(engine->bus.initiator.unit), *sram);
            bus.map(queue_of(engine->bus.initiator.unit), *engine);
            bus.attach(engine->bus.socket);
        }
    }

    static maia_tensor matrix(Unit tile, Address offset, maia_type type, uint32_t rows,
                              uint32_t columns) {
        return maia_matrix(sram_of(tile) + kData + offset, type, rows, columns);
    }

    void flush(Unit tile) {
        write(queue_of(tile) + MAIA_QUEUE__COMMAND, MAIA_QUEUE__COMMAND__FLUSH_bm);
    }

    const Unit ttu_tile = maia_tile_unit(0, 0, 0);
    const Unit tvp_tile = maia_tile_unit(0, 0, 1);
    Memory ttu_sram{"ttu_sram", kSram};
    Memory tvp_sram{"tvp_sram", kSram};
    TensorUnit ttu{"ttu", ttu_tile, {kClock, 4096, 2048, 512, 128}, kSram.timing.bandwidth};
    VectorProcessor tvp{"tvp", tvp_tile, {kClock, 2, 1}, kSram.timing.bandwidth};
};

TEST_F(Compute, EachChunkTakesEffectAtItsOwnFinishTime) {
    const maia_tensor x = matrix(tvp_tile, 0, MAIA_TYPE_F32, 1, 2 * 16'384);
    const Address last_of_first_chunk = x.address + 0xfffc;
    submit(tvp_tile, maia_scalar_descriptor(MAIA_OPCODE_ADD, x, x, 1));
    run(16us);
    EXPECT_EQ(read<float>(x.address), 0);
    run(1us);
    EXPECT_EQ(read<float>(last_of_first_chunk), 1);
    EXPECT_EQ(read<float>(last_of_first_chunk + 4), 0);
    run(16us);
    EXPECT_EQ(read<float>(last_of_first_chunk + 4), 1);
    EXPECT_EQ(completed(tvp_tile), 1);
}

TEST_F(Compute, OperandsNeedNoAlignment) {
    const maia_tensor a = matrix(ttu_tile, 1, MAIA_TYPE_F32, 1, 2);
    const maia_tensor c = matrix(ttu_tile, 0xfffe, MAIA_TYPE_F32, 1, 1);
    write<std::array<float, 2>>(a.address, {3, 4});
    submit(ttu_tile, maia_matmul_descriptor(c, a, a));
    run(1us);
    EXPECT_EQ(read<float>(c.address), 25);
}

TEST_F(Compute, ShapesThatDoNotMatchSpoilTheDescriptor) {
    const maia_tensor c = matrix(ttu_tile, 0, MAIA_TYPE_F32, 2, 2);
    submit(ttu_tile, maia_matmul_descriptor(c, matrix(ttu_tile, 64, MAIA_TYPE_F32, 2, 3), c));
    run(1us);
    EXPECT_EQ(error_of(ttu_tile), MAIA_QUEUE_ERROR_OPERAND);
}

TEST_F(Compute, IsUsableAfterAnyMutatedDescriptor) {
    const maia_tensor x = matrix(tvp_tile, 0, MAIA_TYPE_F32, 3, 40);
    const maia_tensor narrow = matrix(tvp_tile, 0x1000, MAIA_TYPE_MXFP6, 3, 40);
    const maia_tensor places = matrix(tvp_tile, 0x2000, MAIA_TYPE_U32, 3, 1);
    const maia_tensor a = matrix(ttu_tile, 0, MAIA_TYPE_MXFP4, 3, 40);
    maia_descriptor softmax = maia_softmax_descriptor(narrow, x, 1);
    maia_mask_lengths(&softmax, places);
    const std::array<std::pair<Unit, maia_descriptor>, 5> originals{{
        {ttu_tile, maia_matmul_descriptor(matrix(ttu_tile, 0x1000, MAIA_TYPE_F32, 3, 3), a, a)},
        {tvp_tile, maia_binary_descriptor(MAIA_OPCODE_ADD, x, x, narrow)},
        {tvp_tile, maia_rope_descriptor(narrow, narrow, x)},
        {tvp_tile, maia_top_k_descriptor(maia_slice(x, MAIA_COLUMNS, 0, 1), places, narrow)},
        {tvp_tile, softmax},
    }};
    std::mt19937 random(6);
    unsigned finished = 0;
    for (unsigned round = 0; round < 3000; ++round) {
        auto [tile, descriptor] = originals[round % originals.size()];
        for (unsigned flips = 1 + random() % 3; flips > 0; --flips) {
            reinterpret_cast<uint8_t*>(&descriptor)[random() % sizeof descriptor] ^=
                1 << random() % 8;
        }
        const uint32_t before = completed(tile);
        submit(tile, descriptor);
        run(50us);
        finished += completed(tile) - before;
        flush(tile);
    }
    EXPECT_GT(finished, 300);

    run(1s);
    write<float>(x.address, 4);
    submit(tvp_tile, maia_unary_descriptor(MAIA_OPCODE_RSQRT, x, x));
    run(1us);
    EXPECT_EQ(read<float>(x.address), 0.5);
}

}  // namespace
}  // namespace maia
