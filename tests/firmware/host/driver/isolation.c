/* What one process can do to another: nothing. A node is a context, whichever process opens it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

#define FORBIDDEN MAIA_QUEUE_ERROR_FORBIDDEN

static void check_out_of_reach(struct maia_node* node, uint64_t own, uint64_t address) {
    uint8_t byte = 0;
    for (unsigned xpu = 0; xpu < 2; ++xpu) {
        const maia_unit_t engine = maia_device_unit(xpu);
        struct maia_descriptor fill = maia_fill_descriptor(address, 0xbb, 1);
        EQUAL(run(node, engine, maia_copy_descriptor(own, address, 1)), FORBIDDEN);
        EQUAL(run(node, engine, fill), FORBIDDEN);
        fill.context = 1 + xpu;
        EQUAL(run(node, engine, fill), FORBIDDEN);
    }
    EQUAL(maia_copy_from_device(node, &byte, address, 1), MAIA_ERROR_INVALID);
    EQUAL(maia_copy_to_device(node, address, &byte, 1), MAIA_ERROR_INVALID);
    EQUAL(maia_free(node, address), MAIA_ERROR_INVALID);
}

SCENARIO(anothers_buffers_are_out_of_reach) {
    const uint64_t memories[] = {maia_hbm_base(0, 0), maia_sram_base(maia_tile_unit(1, 0, 0)),
                                 MAIA_HOST_BASE};
    struct maia_node* owner = open_node();
    struct maia_node* other = open_node();
    for (unsigned index = 0; index < sizeof memories / sizeof *memories; ++index) {
        const uint64_t secret = allocate_pattern(owner, memories[index], index, 256);
        const uint64_t own = allocate(other, maia_hbm_base(0, 0), 256);
        check_out_of_reach(other, own, secret);
        CHECK(holds_only(other, own, 0, 256));
        CHECK(holds_pattern(owner, secret, index, 256));
    }
    EQUAL(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open_device(0), 0) == MAP_FAILED, true);
}

SCENARIO(host_memory_that_is_not_mapped_is_out_of_reach) {
    /* A page of this very process, at its bus address. */
    uint8_t* page = aligned_alloc(PAGE, PAGE);
    uint64_t entry = 0;
    memset(page, 0x5a, PAGE);
    const int map = open("/proc/self/pagemap", O_RDONLY);
    EQUAL(pread(map, &entry, sizeof entry, (off_t)((uintptr_t)page / PAGE * sizeof entry)), 8);
    const uint64_t bus_address = entry % (1ULL << 55) * PAGE;
    CHECK(bus_address != 0);

    struct maia_node* node = open_node();
    const uint64_t own = allocate(node, maia_hbm_base(0, 0), PAGE);
    OK(maia_copy_to_device(node, own, page, PAGE));
    check_out_of_reach(node, own, MAIA_HOST_BASE + bus_address);
    check_out_of_reach(node, own, allocate(node, MAIA_HOST_BASE, PAGE) + PAGE);
    EQUAL(page[0], 0x5a);
}

SCENARIO(freed_memory_is_lost_to_its_owner_and_zero_to_the_next) {
    const uint64_t memories[] = {maia_hbm_base(1, 0), maia_sram_base(maia_cluster_unit(0, 0)),
                                 MAIA_HOST_BASE};
    struct maia_node* next = open_node();
    for (unsigned index = 0; index < sizeof memories / sizeof *memories; ++index) {
        struct maia_node* first = open_node();
        const uint64_t freed = allocate_pattern(first, memories[index], 1, 64 * KIB);
        allocate_pattern(first, memories[index], 2, 64 * KIB);
        OK(maia_free(first, freed));
        check_out_of_reach(first, allocate(first, maia_hbm_base(0, 0), 1), freed);
        maia_close(first);
        EQUAL(allocate(next, memories[index], 128 * KIB), freed);
        CHECK(holds_only(next, freed, 0, 128 * KIB));
    }
}

SCENARIO(anothers_semaphores_and_jobs_are_out_of_reach) {
    const maia_unit_t unit = maia_cluster_unit(0, 0);
    struct maia_node* owner = open_node();
    struct maia_node* other = open_node();
    const maia_handle_t gate = allocate_semaphore(owner, maia_device_unit(0));
    const maia_job_t job = submit(owner, unit, waiting(gate, maia_nop_descriptor()));
    EQUAL(await(other, job), MAIA_ERROR_INVALID);
    EQUAL(run(other, maia_device_unit(1), signalling(gate, 1)), FORBIDDEN);
    EQUAL(run(other, maia_device_unit(0), waiting(gate, maia_nop_descriptor())), FORBIDDEN);
    EQUAL(maia_free_semaphores(other, maia_handle_number(gate)), MAIA_ERROR_INVALID);
    EQUAL(maia_wait(owner, job, MILLISECOND, NULL), MAIA_ERROR_TIMEOUT);

    /* What the owner leaves in it is not for the next. */
    EQUAL(run(owner, maia_device_unit(1), signalling(gate, 5)), 0);
    OK(await(owner, job));
    maia_close(owner);
    EQUAL(allocate_semaphore(other, maia_device_unit(0)), gate);
    const maia_job_t later = submit(other, unit, waiting(gate, maia_nop_descriptor()));
    EQUAL(maia_wait(other, later, MILLISECOND, NULL), MAIA_ERROR_TIMEOUT);
}

SCENARIO(closing_a_file_cancels_its_jobs_and_no_others) {
    const maia_unit_t unit = maia_device_unit(0);
    struct maia_node* survivor = open_node();
    const maia_handle_t gate = allocate_semaphore(survivor, unit);
    const maia_job_t ahead = submit(survivor, unit, waiting(gate, maia_nop_descriptor()));

    struct maia_node* closed = open_node();
    const uint64_t buffer = allocate(closed, maia_hbm_base(0, 0), 256);
    submit(closed, unit, waiting(allocate_semaphore(closed, unit), maia_nop_descriptor()));
    for (unsigned job = 0; job < 2 * MAIA_QUEUE_DEPTH; ++job) {
        submit(closed, unit, maia_fill_descriptor(buffer, 0xbb, 256));
    }
    maia_close(closed);

    /* Those jobs are still queued, and must not run with the rights of the buffer's new owner. */
    struct maia_node* heir = open_node();
    EQUAL(allocate(heir, maia_hbm_base(0, 0), 256), buffer);
    const maia_job_t behind = submit(heir, unit, maia_fill_descriptor(buffer, 1, 1));
    EQUAL(run(survivor, maia_device_unit(1), signalling(gate, 1)), 0);
    OK(await(survivor, ahead));
    OK(await(heir, behind));
    CHECK(holds_only(heir, buffer, 1, 1) && holds_only(heir, buffer + 1, 0, 255));
}

SCENARIO(closing_a_file_stops_a_job_that_would_run_for_hours) {
    const maia_unit_t unit = maia_cluster_unit(0, 0);
    const uint64_t resets = counter(0, "resets");
    struct maia_node* closed = open_node();
    const uint64_t far = allocate(closed, maia_hbm_base(1, 0), PAGE);
    const uint64_t list = allocate(closed, maia_hbm_base(0, 0), PAGE);
    const struct maia_descriptor fill = maia_fill_descriptor(far, 0xbb, PAGE);
    OK(maia_copy_to_device(closed, list, &fill, sizeof fill));
    submit(closed, unit, maia_chain_descriptor(list, 1, UINT32_MAX));
    EVENTUALLY(holds_only(closed, far, 0xbb, PAGE));
    maia_close(closed);

    struct maia_node* heir = open_node();
    EQUAL(allocate(heir, maia_hbm_base(1, 0), PAGE), far);
    EQUAL(run(heir, unit, maia_nop_descriptor()), 0);
    CHECK(holds_only(heir, far, 0, PAGE));
    EQUAL(counter(0, "resets"), resets);
}

SCENARIO(a_blocked_job_is_cancelled_only_if_it_holds_up_another_context) {
    const maia_unit_t tile = maia_tile_unit(0, 0, 0);
    set_parameter("job_timeout_ms", 100);
    struct maia_node* blocker = open_node();
    const uint64_t kept = allocate_pattern(blocker, maia_hbm_base(0, 0), 1, PAGE);
    const maia_job_t blocked =
        submit(blocker, tile, waiting(allocate_semaphore(blocker, tile), maia_nop_descriptor()));
    EQUAL(maia_wait(blocker, blocked, 500 * MILLISECOND, NULL), MAIA_ERROR_TIMEOUT);

    /* The other is blocked itself, with a third behind it, but through no fault of its own. */
    struct maia_node* other = open_node();
    struct maia_node* third = open_node();
    const maia_unit_t cluster = maia_cluster_unit(0, 0);
    const maia_handle_t gate = allocate_semaphore(other, cluster);
    submit(other, tile, signalling(gate, 1));
    const maia_job_t innocent = submit(other, cluster, waiting(gate, maia_nop_descriptor()));
    EQUAL(run(third, cluster, maia_nop_descriptor()), 0);
    OK(await(other, innocent));
    set_parameter("job_timeout_ms", 5000);

    struct maia_job_fault fault;
    EQUAL(maia_wait(blocker, blocked, MAIA_NO_TIMEOUT, &fault), MAIA_ERROR_FAILED);
    EQUAL(fault.error, MAIA_QUEUE_ERROR_CLOSED);
    const uint64_t copy = allocate(blocker, maia_hbm_base(0, 0), PAGE);
    EQUAL(run(blocker, tile, maia_copy_descriptor(copy, kept, PAGE)), 0);
    CHECK(holds_pattern(blocker, copy, 1, PAGE));
}

/* test_linux_driver.py has the kernel's source. */
static maia_job_t launch_store(struct maia_node* node, maia_unit_t tile, uint64_t address,
                               maia_handle_t then_wait_on) {
    static uint8_t elf[MIB];
    const ssize_t size = read(open("store.elf", O_RDONLY), elf, sizeof elf);
    struct maia_kernel* kernel = NULL;
    OK(maia_load_kernel(elf, size, &kernel));
    const uint64_t arguments[] = {address, then_wait_on};
    const struct maia_launch_request launch = {.kernel = kernel,
                                               .tiles = &tile,
                                               .tile_count = 1,
                                               .arguments = arguments,
                                               .argument_size = sizeof arguments};
    maia_job_t job = 0;
    OK(maia_launch_kernel(node, &launch, &job));
    maia_free_kernel(kernel);
    return job;
}

SCENARIO(a_kernel_keeps_to_its_context_and_cannot_keep_its_tile) {
    const maia_unit_t tile = maia_tile_unit(1, 0, 1);
    struct maia_node* node = open_node();
    struct maia_node* other = open_node();
    const uint64_t own = allocate(node, maia_sram_base(tile), 2);
    const uint64_t theirs = allocate(other, maia_sram_base(tile), 1);
    OK(await(node, launch_store(node, tile, own, 0)));
    CHECK(holds_only(node, own, 1, 1));
    EQUAL(await(node, launch_store(node, tile, theirs, 0)), MAIA_ERROR_FAILED);
    CHECK(strstr(maia_error_text(), "the kernel on xpu1.cluster0.tile1 could not store") != NULL);
    CHECK(holds_only(other, theirs, 0, 1));

    set_parameter("job_timeout_ms", 100);
    const maia_job_t blocked = launch_store(node, tile, own + 1, allocate_semaphore(node, tile));
    EVENTUALLY(holds_only(node, own, 1, 2));
    EQUAL(run(other, tile, maia_fill_descriptor(theirs, 2, 1)), 0);
    EQUAL(await(node, blocked), MAIA_ERROR_FAILED);
    CHECK(strstr(maia_error_text(), "the driver cancelled") != NULL);
    set_parameter("job_timeout_ms", 5000);
}

static void copy_for_ever(void) {
    const size_t size = 16 * MIB;
    const maia_unit_t unit = maia_cluster_unit(0, 0);
    struct maia_node* node = open_node();
    const uint64_t buffer = allocate(node, maia_hbm_base(0, 0), size);
    const uint64_t host = allocate(node, MAIA_HOST_BASE, MIB);
    uint8_t* data = calloc(1, size);
    submit(node, unit, maia_copy_descriptor(host, buffer, MIB));
    for (unsigned job = 0; job < 2 * MAIA_QUEUE_DEPTH; ++job) {
        submit(node, unit, waiting(allocate_semaphore(node, unit), maia_nop_descriptor()));
    }
    for (;;) {
        OK(maia_copy_from_device(node, data, buffer, size));
    }
}

static uint64_t pinned_pages(void) {
    char line[100];
    uint64_t pinned = 0;
    FILE* counts = fopen("/proc/vmstat", "r");
    CHECK(counts != NULL);
    while (fgets(line, sizeof line, counts) != NULL) {
        const uint64_t count = strtoull(strchr(line, ' '), NULL, 10);
        pinned += strstr(line, "nr_foll_pin_acquired") != NULL ? count : 0;
        pinned -= strstr(line, "nr_foll_pin_released") != NULL ? count : 0;
    }
    fclose(counts);
    return pinned;
}

static void kill_one_in_mid_transfer(void) {
    const pid_t child = spawn(copy_for_ever);
    EVENTUALLY((int64_t)pinned_pages() >= (int64_t)(2 * MIB / PAGE));
    EQUAL(kill(child, SIGKILL), 0);
    EQUAL(join(child), SIGKILL);
}

/* On the queues that the good process uses, and at the addresses that it is likely to have. */
static void submit_bad_addresses(void) {
    const maia_unit_t tile = maia_tile_unit(0, 0, 0);
    const uint64_t targets[] = {0,
                                maia_hbm_base(0, 0),
                                maia_hbm_base(1, 0),
                                maia_sram_base(tile),
                                MAIA_HOST_BASE,
                                maia_unit_base(tile) + MAIA_MAILBOX_OFFSET,
                                maia_xpu_base(0) + MAIA_PROTECTION_OFFSET,
                                UINT64_MAX};
    struct maia_node* node = open_node();
    for (unsigned index = 0; index < sizeof targets / sizeof *targets; ++index) {
        const struct maia_descriptor fill = maia_fill_descriptor(targets[index], 0xbb, 64 * KIB);
        CHECK(run(node, tile, fill) != 0);
        CHECK(run(node, maia_device_unit(0), fill) != 0);
        CHECK(run(node, maia_device_unit(1), maia_chain_descriptor(targets[index], 1, 1)) != 0);
    }
}

SCENARIO(one_process_works_while_others_are_killed_and_misbehave) {
    void (*const troubles[])(void) = {kill_one_in_mid_transfer, submit_bad_addresses,
                                      send_bad_arguments, send_random_arguments};
    struct maia_node* node = open_node();
    const uint64_t kept = allocate_pattern(node, maia_hbm_base(0, 0), 99, 64 * KIB);
    const uint64_t resets = counter(0, "resets") + counter(1, "resets");
    uint64_t seed = 0;
    for (unsigned index = 0; index < sizeof troubles / sizeof *troubles; ++index) {
        const pid_t child = spawn(troubles[index]);
        int status = 0;
        do {
            check_round_trip(node, ++seed);
        } while (waitpid(child, &status, WNOHANG) == 0);
        EQUAL(status, 0);
    }
    CHECK(holds_pattern(node, kept, 99, 64 * KIB));
    EQUAL(counter(0, "resets") + counter(1, "resets"), resets);
}

SCENARIO(all_contexts_and_semaphores_are_there_to_take_and_no_more) {
    enum { CONTEXTS = 62 };
    int files[CONTEXTS + 1];
    struct maia_ioctl_allocate host = {.memory = MAIA_HOST_BASE, .size = 1};
    for (unsigned index = 0; index <= CONTEXTS; ++index) {
        files[index] = open_device(0);
        EQUAL(request(files[index], MAIA_IOCTL_ALLOCATE, &host), index < CONTEXTS ? 0 : EUSERS);
    }
    const int last = files[CONTEXTS];
    EQUAL(request(last, MAIA_IOCTL_INFO, &(struct maia_ioctl_info){0}), 0);
    close(files[0]);
    struct maia_ioctl_semaphores all = {.count = MAIA_USER_SEMAPHORES};
    struct maia_ioctl_semaphores one = {.count = 1};
    EQUAL(request(last, MAIA_IOCTL_ALLOCATE_SEMAPHORES, &all), 0);
    EQUAL(request(files[1], MAIA_IOCTL_ALLOCATE_SEMAPHORES, &one), ENOSPC);
}
