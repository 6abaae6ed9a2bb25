// An application's jobs under --check, and the report when they deadlock.

#include "tests/firmware/libmaia_fixture.hpp"

namespace maia::application {
namespace {

class CheckedApplication : public Libmaia {
protected:
    void SetUp() override { ok(open(std::string(kSmallNode) + " --check")); }

    static void expect_race(maia_status status, const std::string& text) {
        EXPECT_EQ(status, MAIA_ERROR_DEVICE_LOST);
        EXPECT_THAT(maia_error_text(), testing::HasSubstr(text));
    }
};

TEST_F(CheckedApplication, JobsThatAreWaitedForAreClean) {
    const uint64_t host = allocate(MAIA_HOST_BASE, 1000);
    const uint64_t buffer = allocate(kHbm, 1000);
    for (uint8_t round = 1; round < 20; ++round) {
        write(host, Bytes(500, round));
        ok(wait(submit(kCluster, {maia_copy_descriptor(buffer, host, 1000)})));
        ok(wait(submit(kTile, {maia_fill_descriptor(buffer + 1, 9, 1)})));
        EXPECT_EQ(read(buffer, 3), (Bytes{round, 9, round}));
    }
    ok(maia_free(node, buffer));
    EXPECT_EQ(read(allocate(kHbm, 1000), 1000), Bytes(1000));
}

TEST_F(CheckedApplication, AJobThatHasEndedButWasNotWaitedForOrdersNothing) {
    const uint64_t buffer = allocate(kHbm, 1000);
    submit(kTile, {maia_fill_descriptor(buffer, 1, 100)});
    // By the end of this one, the first one's completion has long reached the driver.
    ok(wait(submit(kDevice, {maia_fill_descriptor(allocate(kHbm, 1 << 28), 0, 1 << 28)})));
    expect_race(wait(submit(kCluster, {maia_fill_descriptor(buffer + 90, 2, 100)})),
                "race on bytes 90 to 99 of the allocation at");

    maia_job_t job = 0;
    const maia_descriptor nothing = maia_nop_descriptor();
    expect_race(maia_submit(node, maia_dma_queue(kTile), &nothing, 1, &job), "status 3");
}

TEST_F(CheckedApplication, WaitingForAJobCoversTheEarlierOnesOfItsQueueAndNoLaterOne) {
    const uint64_t buffer = allocate(kHbm, 3);
    submit(kTile, {maia_fill_descriptor(buffer, 1, 1)});
    const maia_job_t second = submit(kTile, {maia_fill_descriptor(buffer + 1, 2, 1)});
    submit(kTile, {maia_fill_descriptor(buffer + 2, 3, 1)});
    ok(wait(second));
    EXPECT_EQ(read(buffer, 2), (Bytes{1, 2}));
    uint8_t third = 0;
    expect_race(maia_copy_from_device(node, &third, buffer + 2, 1), "race on byte 2 of");
}

TEST_F(CheckedApplication, TheHostsWriteRacesWithAJobThatItHasJustSubmitted) {
    const uint64_t host = allocate(MAIA_HOST_BASE, 8);
    const maia_job_t job = submit(kDevice, {maia_copy_descriptor(allocate(kHbm, 8), host, 8)});
    write(host, Bytes(8, 1));
    expect_race(wait(job), "the host writes them\n  xpu0.dma reads them");
}

TEST_F(CheckedApplication, ADeadlockIsFollowedAcrossXpusAndIntoLaterJobs) {
    allocate_semaphores(2);
    const maia_unit_t other = maia_device_unit(1);
    const maia_job_t job = submit(kTile, {waiting(maia_handle(kTile, 0))});
    submit(other, {waiting(maia_handle(other, 1))});
    maia_descriptor later = signalling(maia_handle(kTile, 0));
    later.tag = 5;
    submit(other, {later});
    ASSERT_EQ(wait(job), MAIA_ERROR_DEADLOCK);
    EXPECT_THAT(
        maia_error_text(),
        testing::EndsWith(
            "tile2.sync, which has the value 0; it needs 1\n"
            "  note: xpu1.dma should signal it at the descriptor tagged 5, but is stuck at "
            "the descriptor tagged 0 waiting for semaphore 1\n"
            "xpu1.dma, at the descriptor tagged 0, waits on semaphore 1 at xpu1.sync, which "
            "has the value 0; it needs 1\n"
            "  note: nothing that is queued signals it, and nothing has"));
}

}  // namespace
}  // namespace maia::application
