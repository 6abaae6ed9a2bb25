// The commands that change contexts, as a driver with several applications sends them.

#include <numeric>

#include "tests/platform/host/rings_fixture.hpp"

namespace maia {
namespace {

using testing::ElementsAre;
using testing::Field;

/// Where the tests' contexts see the host's pages.
constexpr Address kMapped = MAIA_HOST_BASE + (uint64_t{1} << 44);

maia_command grant(Address address, uint64_t bytes) {
    return {.opcode = MAIA_COMMAND_GRANT, .grant = {address, bytes, address}};
}

maia_command copy_command(Address source, Address destination, uint64_t bytes) {
    return {.opcode = MAIA_COMMAND_COPY, .copy = {source, destination, bytes}};
}

class Contexts : public Rings {
protected:
    Contexts() {
        boot();
        open_rings(32);
        done(1, {.opcode = MAIA_COMMAND_OPEN});
        done(2, {.opcode = MAIA_COMMAND_OPEN});
    }

    static maia_command in(uint16_t context, maia_command command) {
        command.context = context;
        return command;
    }

    void done(uint16_t context, const maia_command& command) {
        EXPECT_EQ(run(in(context, command)).status, MAIA_COMPLETION_DONE) << "command " << sent;
    }

    template <class T>
    Address in_host(const std::vector<T>& values) {
        const Address address = root.memory().reserve(values.size() * sizeof(T));
        root.memory().write(address, bytes_of(std::span(values)));
        return address;
    }

    maia_command grant_pages(const std::vector<maia_extent>& extents) {
        return {.opcode = MAIA_COMMAND_GRANT_PAGES,
                .grant_pages = {kMapped, in_host(extents), extents.size()}};
    }

    /// The list is the driver's: no context is granted it.
    maia_command job(const maia_descriptor& descriptor) {
        done(0, copy_command(in_host(std::vector{descriptor}), next_list, sizeof descriptor));
        return submit(maia_dma_queue(kTile), std::exchange(next_list, next_list + 256), 1);
    }

    Address next_list = kHbm + (1 << 20);
};

TEST_F(Contexts, OneCannotUseWhatAnotherWasGranted) {
    done(1, grant(kHbm, 256));
    const maia_command fill = job(maia_fill_descriptor(kHbm, 1, 256));
    done(1, fill);
    done(1, fill);
    EXPECT_EQ(run(in(2, fill)).queue_error, MAIA_QUEUE_ERROR_FORBIDDEN);
    EXPECT_EQ(run(in(3, fill)).queue_error, MAIA_QUEUE_ERROR_CLOSED);
    done(1, fill);
}

TEST_F(Contexts, ScatteredPagesAreSeenInTheOrderOfTheirList) {
    std::vector<uint8_t> pages(200);
    std::iota(pages.begin(), pages.end(), 0);
    const Address host = in_host(pages);
    done(1, grant_pages({{host + 100, 3}, {host + 7, 1}, {host + 8, 1}, {host + 50, 2}}));
    done(1, grant(kHbm, 256));
    done(1, copy_command(kMapped + 1, kHbm, 6));
    done(0, copy_command(kHbm, host, 6));
    std::vector<uint8_t> seen(6);
    root.memory().read(host, seen);
    EXPECT_THAT(seen, ElementsAre(101, 102, 7, 8, 50, 51));

    done(1, {.opcode = MAIA_COMMAND_FILL, .fill = {0xff, kMapped + 4, 2}});
    root.memory().read(host, pages);
    EXPECT_EQ(std::ranges::count(pages, 0xff), 2);
    EXPECT_EQ(pages[8] & pages[50], 0xff);

    EXPECT_EQ(run(in(1, copy_command(kMapped + 1, kHbm, 7))).queue_error,
              MAIA_QUEUE_ERROR_FORBIDDEN);
    EXPECT_EQ(run(in(1, copy_command(host + 100, kHbm, 1))).queue_error,
              MAIA_QUEUE_ERROR_FORBIDDEN);
}

TEST_F(Contexts, AListWithABadExtentGrantsNothing) {
    const Address host = in_host(std::vector<uint8_t>(16));
    done(1, grant(kHbm, 256));
    EXPECT_EQ(run(in(1, grant_pages({{host, 8}, {kHbm + 256, 8}}))).status,
              MAIA_COMPLETION_BAD_COMMAND);
    EXPECT_EQ(run(in(1, copy_command(kMapped, kHbm, 1))).queue_error, MAIA_QUEUE_ERROR_FORBIDDEN);
}

TEST_F(Contexts, ClosingOneEndsItsJobsAndReleasesThoseBehindThem) {
    done(1, {.opcode = MAIA_COMMAND_GRANT_SEMAPHORES, .semaphores = {4, 1}});
    maia_descriptor blocked = maia_nop_descriptor();
    maia_add_semaphore(blocked.waits, maia_handle(kTile, 4), 1);
    const maia_command waits = job(blocked);
    const maia_command idles = job(maia_nop_descriptor());
    send(in(1, waits));
    send(in(2, idles));
    send(in(1, idles));
    EXPECT_THAT(collect(), testing::IsEmpty());

    send(in(1, {.opcode = MAIA_COMMAND_CLOSE}));
    auto ends = collect();
    std::ranges::sort(ends, {}, &maia_completion::id);
    const auto closed = Field(&maia_completion::queue_error, MAIA_QUEUE_ERROR_CLOSED);
    const auto well = Field(&maia_completion::status, MAIA_COMPLETION_DONE);
    EXPECT_THAT(ends, ElementsAre(closed, well, closed, well));

    done(1, {.opcode = MAIA_COMMAND_OPEN});
    EXPECT_EQ(run(in(1, waits)).queue_error, MAIA_QUEUE_ERROR_FORBIDDEN);
}

TEST_F(Contexts, ARevocationTakesWholeGrantsAndNoOthers) {
    for (const Address address : {kHbm, kHbm + 256, kHbm + 512, kHbm + 768}) {
        done(1, grant(address, 256));
    }
    done(1, {.opcode = MAIA_COMMAND_FILL, .fill = {1, kHbm, 1024}});
    done(1, {.opcode = MAIA_COMMAND_REVOKE, .revoke = {kHbm + 511, 2}});
    std::vector<bool> usable;
    for (const Address offset : {255, 256, 767, 768}) {
        usable.push_back(run(in(1, copy_command(kHbm + offset, kHbm, 1))).queue_error == 0);
    }
    EXPECT_THAT(usable, ElementsAre(true, false, false, true));
}

TEST_F(Contexts, MalformedCommandsAreRefused) {
    done(1, grant(kHbm + 256, 256));
    const std::vector<maia_command> malformed{
        in(0, {.opcode = MAIA_COMMAND_CLOSE}),
        in(MAIA_CONTEXTS, {.opcode = MAIA_COMMAND_OPEN}),
        in(1, {.opcode = MAIA_COMMAND_CLOSE, .grant = {1}}),
        in(3, grant(kHbm, 1)),
        in(1, grant(kHbm, 0)),
        in(1, grant(kHbm, 257)),
        in(1, grant(kHbm + 512, UINT64_MAX)),
        in(1, grant(0x80000000, 1)),
        in(1, {.opcode = MAIA_COMMAND_GRANT, .grant = {kHbm, 1, kHbm + 1}}),
        in(1, {.opcode = MAIA_COMMAND_GRANT, .grant = {kMapped, 1, kHbm}}),
        in(1, {.opcode = MAIA_COMMAND_GRANT_PAGES, .grant_pages = {kMapped, kHbm, 1}}),
        in(1, {.opcode = MAIA_COMMAND_GRANT_PAGES, .grant_pages = {kMapped, kMapped, 1ULL << 60}}),
        in(1, {.opcode = MAIA_COMMAND_REVOKE, .revoke = {kHbm, UINT64_MAX}}),
        in(1, {.opcode = MAIA_COMMAND_GRANT_SEMAPHORES, .semaphores = {239, 2}}),
        in(1, {.opcode = MAIA_COMMAND_GRANT_SEMAPHORES, .semaphores = {1, UINT32_MAX}}),
    };
    for (const maia_command& command : malformed) {
        EXPECT_EQ(run(command).status, MAIA_COMPLETION_BAD_COMMAND) << "command " << sent;
    }
    done(1, {.opcode = MAIA_COMMAND_FILL, .fill = {1, kHbm + 256, 256}});
}

}  // namespace
}  // namespace maia
