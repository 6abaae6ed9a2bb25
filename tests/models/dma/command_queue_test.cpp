#include <random>

#include "tests/models/dma/dma_bench.hpp"

namespace maia {
namespace {

class Queue : public DmaBench {
protected:
    static maia_descriptor chain_of(Address list, uint32_t count, uint32_t repeats) {
        return {.opcode = MAIA_OPCODE_CHAIN, .shape = {count, repeats}, .source = {list}};
    }

    uint32_t error_after(const maia_descriptor& descriptor) {
        submit(tile, descriptor);
        run(10us);
        const uint32_t error = error_of(tile);
        flush();
        return error;
    }

    void flush() { write(queue_of(tile) + MAIA_QUEUE__COMMAND, MAIA_QUEUE__COMMAND__FLUSH_bm); }

    const Handle a = maia_handle(tile, 1);
    const Handle b = maia_handle(cluster, 2);
    const Handle done = maia_handle(tile, 3);
};

TEST_F(Queue, TakesItsWaitsTogetherOrNotAtAll) {
    signal(a, 5);
    submit(tile, {.waits = {{a, 2}, {b, 1}}, .signals = {{done, 4}}});
    run(1us);
    EXPECT_EQ(count_of(a), 5);
    EXPECT_EQ(completed(tile), 0);
    signal(b, 1);
    run(1us);
    EXPECT_EQ(count_of(a), 3);
    EXPECT_EQ(count_of(b), 0);
    EXPECT_EQ(count_of(done), 4);
}

TEST_F(Queue, AddsUpTwoWaitsOnOneSemaphore) {
    signal(a, 3);
    submit(tile, {.waits = {{a, 2}, {a, 2}}});
    run(1us);
    EXPECT_EQ(count_of(a), 3);
    signal(a, 1);
    run(1us);
    EXPECT_EQ(completed(tile), 1);
    EXPECT_EQ(count_of(a), 0);
}

TEST_F(Queue, GivesOneSignalToOnlyOneOfTwoWaiters) {
    submit(tile, {.waits = {{b, 1}}});
    submit(cluster, {.waits = {{b, 1}}});
    run(1us);
    signal(b, 1);
    run(1us);
    EXPECT_EQ(completed(tile) + completed(cluster), 1);
}

TEST_F(Queue, CompletesInOrderAndWrapsRoundItsRing) {
    submit(tile, {.waits = {{a, 1}}});
    submit(tile, {.signals = {{done, 1}}});
    run(1us);
    EXPECT_EQ(count_of(done), 0);
    signal(a, 1);
    for (unsigned index = 0; index < 3 * kRingEntries; ++index) {
        run(1us);
        submit(tile, {.signals = {{done, 1}}});
    }
    run(1us);
    EXPECT_EQ(count_of(done), 1 + 3 * kRingEntries);
}

TEST_F(Queue, InterruptsOnlyForADescriptorThatAsks) {
    write(queue_of(tile) + MAIA_QUEUE__INTR_ENABLE, MAIA_QUEUE__INTR_STATE__DONE_bm);
    submit(tile, {});
    run(1us);
    EXPECT_FALSE(tile_parts.dma.irq.get());
    submit(tile, {.flags = MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm});
    run(1us);
    EXPECT_TRUE(tile_parts.dma.irq.get());
}

TEST_F(Queue, RepeatsNestedChainsAndSignalsAfterThem) {
    write<maia_descriptor>(there, {.signals = {{a, 1}}});
    write<maia_descriptor>(here, chain_of(there, 1, 5));
    write<maia_descriptor>(here + sizeof(maia_descriptor), {.signals = {{b, 1}}});
    maia_descriptor outer = chain_of(here, 2, 3);
    outer.signals[0] = {done, 1};
    submit(tile, outer);
    run(10us);
    EXPECT_EQ(count_of(a), 15);
    EXPECT_EQ(count_of(b), 3);
    EXPECT_EQ(count_of(done), 1);
    EXPECT_EQ(completed(tile), 1);
}

TEST_F(Queue, HaltsOnAChainThatLeadsToItself) {
    write<maia_descriptor>(here, chain_of(here, 1, 1));
    EXPECT_EQ(error_after(chain_of(here, 1, 1)), MAIA_QUEUE_ERROR_NESTING);
}

TEST_F(Queue, NamesWhatIsWrongWithADescriptorAndRecoversByAFlush) {
    maia_descriptor odd_elements = copy_of(here, there, 4);
    odd_elements.element_size = 3;
    maia_descriptor too_large = copy_of(here, there, UINT32_MAX);
    too_large.shape[0] = too_large.shape[1] = UINT32_MAX;
    maia_descriptor leaves_its_unit = copy_of(here, there, 2);
    leaves_its_unit.source.stride[3] = MAIA_UNIT_SIZE;
    signal(a, UINT32_MAX);

    EXPECT_EQ(error_after({.opcode = 200}), MAIA_QUEUE_ERROR_OPCODE);
    EXPECT_EQ(error_after({.reserved = {0, 1}}), MAIA_QUEUE_ERROR_RESERVED);
    EXPECT_EQ(error_after(odd_elements), MAIA_QUEUE_ERROR_OPERAND);
    EXPECT_EQ(error_after(too_large), MAIA_QUEUE_ERROR_OPERAND);
    EXPECT_EQ(error_after(leaves_its_unit), MAIA_QUEUE_ERROR_OPERAND);
    EXPECT_EQ(error_after({.waits = {{maia_handle(tile + 1, 0), 1}}}), MAIA_QUEUE_ERROR_WAIT);
    EXPECT_EQ(error_after(copy_of(maia_hbm_base(0, 1), here, 4)), MAIA_QUEUE_ERROR_REACH);
    EXPECT_EQ(error_after(copy_of(here + kSramSize, there, 4)), MAIA_QUEUE_ERROR_READ);
    EXPECT_EQ(error_after(copy_of(here, there + kSramSize, 4)), MAIA_QUEUE_ERROR_WRITE);
    EXPECT_EQ(error_after(chain_of(here + kSramSize, 1, 1)), MAIA_QUEUE_ERROR_FETCH);
    EXPECT_EQ(error_after({.signals = {{a, 1}}}), MAIA_QUEUE_ERROR_POST);
    EXPECT_EQ(error_after({.signals = {{done, 1}}}), MAIA_QUEUE_ERROR_NONE);
    EXPECT_EQ(count_of(done), 1);
}

TEST_F(Queue, ShowsWhereItHaltedAndSendsNoSignal) {
    maia_descriptor bad = copy_of(here, there + kSramSize, 4);
    bad.tag = 77;
    bad.signals[0] = {done, 1};
    submit(tile, bad);
    run(1us);
    EXPECT_EQ(read(queue_of(tile) + MAIA_QUEUE__TAG), 77);
    EXPECT_EQ(read<uint64_t>(queue_of(tile) + MAIA_QUEUE__ERROR_ADDRESS), there + kSramSize);
    EXPECT_EQ(read(queue_of(tile) + MAIA_QUEUE__INTR_STATE), MAIA_QUEUE__INTR_STATE__ERROR_bm);
    EXPECT_EQ(count_of(done), 0);
}

TEST_F(Queue, SurvivesACopyThatFlushesItself) {
    write(here, MAIA_QUEUE__COMMAND__FLUSH_bm);
    submit(tile, copy_of(here, queue_of(tile) + MAIA_QUEUE__COMMAND, 4));
    submit(tile, {.signals = {{done, 1}}});
    run(1us);
    EXPECT_EQ(completed(tile), 2);
    EXPECT_EQ(count_of(done), 0);
}

TEST_F(Queue, RefusesADoorbellWithoutARing) {
    EXPECT_EQ(try_write(queue_of(tile) + MAIA_QUEUE__DOORBELL, 1), Response::kBusError);
}

TEST_F(Queue, IsUsableAfterAnyMutatedDescriptor) {
    std::mt19937 random(7);
    for (int round = 0; round < 2000; ++round) {
        maia_descriptor descriptor = copy_of(here, there, 64);
        for (unsigned flips = 1 + random() % 3; flips > 0; --flips) {
            reinterpret_cast<uint8_t*>(&descriptor)[random() % offsetof(maia_descriptor, second)] =
                random();
        }
        error_after(descriptor);
    }
    run(1ms);
    write(sync_of(tile) + MAIA_SYNC__COUNT(3), 0);
    EXPECT_EQ(error_after({.signals = {{done, 1}}}), MAIA_QUEUE_ERROR_NONE);
    EXPECT_EQ(count_of(done), 1);
}

}  // namespace
}  // namespace maia
