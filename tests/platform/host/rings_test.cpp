// The stock firmware's side of the boot handshake and the rings.

#include <maia/mailbox.h>

#include "tests/platform/host/rings_fixture.hpp"

namespace maia {
namespace {

TEST_F(Rings, TheRomReportsAnImageThatItCannotRead) {
    offer(0x1000);
    EXPECT_EQ(device->read(MAIA_HOST_INTERFACE__BOOT_ERROR), MAIA_BOOT_ERROR_IMAGE_TRANSFER);
}

TEST_F(Rings, TheHeartbeatCountsAtOneHundredHertz) {
    boot();
    const uint32_t before = device->read(MAIA_HOST_INTERFACE__HEARTBEAT);
    let_pass(500ms);
    EXPECT_NEAR(device->read(MAIA_HOST_INTERFACE__HEARTBEAT) - before, 50, 1);
}

TEST_F(Rings, BadCommandsGetErrorCompletions) {
    boot();
    open_rings(4);
    const std::vector<maia_command> malformed{
        {.opcode = 0},
        {.opcode = 4},
        {.opcode = MAIA_COMMAND_COPY, .context = MAIA_CONTEXTS},
        {.opcode = MAIA_COMMAND_COPY, .copy = {kHbm, kHbm, MAIA_MAX_TRANSFER_BYTES + 1}},
        {.opcode = MAIA_COMMAND_FILL, .fill = {256, kHbm, 1}},
        {.opcode = MAIA_COMMAND_SUBMIT, .submit = {0, 0, maia_dma_queue(kTile), 1}},
    };
    for (const maia_command& command : malformed) {
        EXPECT_EQ(run(command).status, MAIA_COMPLETION_BAD_COMMAND) << "command " << sent;
    }
    for (const Handle queue :
         {0U, UINT32_MAX, maia_dma_queue(maia_io_unit(0, 0)),
          maia_dma_queue(maia_cluster_unit(0, 2)), maia_dma_queue(maia_tile_unit(1, 0, 0)),
          maia_dma_queue(maia_tile_unit(0, 0, 12)), maia_handle(maia_device_unit(0), 1),
          maia_handle(maia_cluster_unit(0, 0), 1), maia_handle(kTile, MAIA_ENGINE_TVP + 1)}) {
        EXPECT_EQ(run(submit(queue)).status, MAIA_COMPLETION_NO_QUEUE) << std::hex << queue;
    }
    EXPECT_EQ(run(submit(maia_dma_queue(kTile))).status, MAIA_COMPLETION_DONE);
}

TEST_F(Rings, ACopyFromNowhereFailsAndTheNextSucceeds) {
    boot();
    open_rings(4);
    const Address nowhere = MAIA_HOST_BASE + 0x1000;
    send({.opcode = MAIA_COMMAND_COPY, .copy = {nowhere, kHbm, 4}});
    send({.opcode = MAIA_COMMAND_FILL, .fill = {0xab, kHbm + 1, 2}});
    const auto ends = collect();
    ASSERT_EQ(ends.size(), 2);
    EXPECT_EQ(ends[0].status, MAIA_COMPLETION_HALTED);
    EXPECT_EQ(ends[0].queue_error, MAIA_QUEUE_ERROR_READ);
    EXPECT_EQ(ends[0].address, nowhere);
    EXPECT_EQ(ends[1].status, MAIA_COMPLETION_DONE);
    EXPECT_EQ(device->peek(kHbm), 0x00abab00);
}

TEST_F(Rings, ACommandBeyondAQueuesDepthIsRefusedAndOtherQueuesCarryOn) {
    boot();
    open_rings(16);
    maia_descriptor blocked = maia_nop_descriptor();
    maia_add_semaphore(blocked.waits, maia_handle(kTile, 0), 1);
    const Address list = root.memory().reserve(sizeof blocked);
    root.memory().write(list, bytes_of(blocked));
    run({.opcode = MAIA_COMMAND_COPY, .copy = {list, kHbm, sizeof blocked}});

    for (unsigned job = 0; job < MAIA_QUEUE_DEPTH; ++job) {
        send(submit(maia_dma_queue(kTile), kHbm, 1));
    }
    const maia_completion refusal = run(submit(maia_dma_queue(kTile), kHbm, 1));
    EXPECT_EQ(refusal.status, MAIA_COMPLETION_QUEUE_FULL);
    EXPECT_EQ(refusal.id, sent - 1);
    EXPECT_EQ(run(submit(maia_dma_queue(kTile + 1))).status, MAIA_COMPLETION_DONE);
}

/// The host reads nothing for as long as it can write, so every ring on the way fills up.
TEST_F(Rings, NoCompletionIsLostWhenTheHostFallsBehind) {
    constexpr uint32_t kCommands = 1500;
    boot();
    open_rings(256);
    std::vector<unsigned> answers(kCommands);
    for (unsigned round = 0; round < 100 && received < kCommands; ++round) {
        for (unsigned burst = 0; burst < 3; ++burst) {
            const uint32_t head = device->read(MAIA_HOST_INTERFACE__COMMAND_HEAD);
            while (sent < kCommands && sent - head < entries) {
                send(submit(
                    maia_dma_queue(maia_tile_unit(0, 0, sent < kCommands / 2 ? 0 : sent % 12))));
            }
            let_pass(2ms);
        }
        for (const maia_completion& completion : collect()) {
            ++answers.at(completion.id);
        }
    }
    EXPECT_THAT(answers, testing::Each(1));
}

TEST_F(Rings, RingsOfABadLengthAreIgnoredUntilTheyArePutRight) {
    boot();
    open_rings(3);
    send(submit(maia_dma_queue(kTile)));
    EXPECT_THAT(collect(), testing::IsEmpty());
    open_rings(1);
    EXPECT_EQ(run(submit(maia_dma_queue(kTile))).status, MAIA_COMPLETION_DONE);
}

TEST_F(Rings, AResetKeepsTheCrashLogAndTheXpuBootsAndServesAgain) {
    boot();
    open_rings(4);
    run(submit(maia_dma_queue(kTile)));
    // Zeros are illegal instructions, which the tile meets at its next job.
    const Address code =
        ElfFile(firmware.elf_files(kTile).at(0)).symbol("maia_jobs_accept").value();
    run({.opcode = MAIA_COMMAND_FILL, .fill = {0, maia_unit_base(kTile) + code, 4}});
    send(submit(maia_dma_queue(kTile)));
    let_pass(1ms);
    ASSERT_EQ(device->read(MAIA_HOST_INTERFACE__BOOT_ERROR), MAIA_BOOT_ERROR_CRASH);
    EXPECT_EQ(device->read(MAIA_HOST_INTERFACE__ERROR_DETAIL), kTile);

    device->write(MAIA_HOST_INTERFACE__RESET, MAIA_HOST_INTERFACE__RESET__XPU_bm);
    boot();
    EXPECT_EQ(device->read(MAIA_HOST_INTERFACE__RESET_CAUSE), MAIA_RESET_CAUSE_REQUEST);
    EXPECT_EQ(device->peek64(MAIA_MAILBOX(kTile, crash.magic)), MAIA_CRASH_MAGIC);
    open_rings(4);
    EXPECT_EQ(run(submit(maia_dma_queue(kTile))).status, MAIA_COMPLETION_DONE);
}

}  // namespace
}  // namespace maia
