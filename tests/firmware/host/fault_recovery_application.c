/* For test_fault_recovery.py: meets a dead tile and then a reset, and prints what it sees. */
#include <maia/maia.h>
#include <stdio.h>

enum { MORE_THAN_A_QUEUE_HOLDS = MAIA_QUEUE_DEPTH + 2, MOST_REPORTS = 64, BYTES = 256 };

static struct maia_node* node;

static void say(const char* what, enum maia_status status) {
    printf("%s: %s\n", what, status == MAIA_OK ? "done" : maia_error_text());
}

static maia_job_t submit(maia_unit_t unit, struct maia_descriptor descriptor) {
    maia_job_t job = 0;
    const enum maia_status status = maia_submit(node, maia_dma_queue(unit), &descriptor, 1, &job);
    if (status != MAIA_OK) {
        say("another", status);
    }
    return job;
}

static maia_job_t submit_blocked(maia_unit_t unit) {
    struct maia_descriptor descriptor = maia_nop_descriptor();
    unsigned semaphore = 0;
    maia_allocate_semaphores(node, 1, &semaphore);
    maia_add_semaphore(descriptor.waits, maia_handle(unit, semaphore), 1);
    return submit(unit, descriptor);
}

static void await(const char* what, maia_job_t job) {
    say(what, maia_wait(node, job, MAIA_NO_TIMEOUT, NULL));
}

static uint64_t allocate(uint64_t memory) {
    uint64_t address = 0;
    maia_allocate(node, memory, BYTES, &address);
    return address;
}

static void show_state(void) {
    struct maia_timed_report reports[MOST_REPORTS];
    struct maia_device_info info;
    size_t count = 0;
    maia_read_reports(node, reports, MOST_REPORTS, &count, NULL);
    maia_get_device_info(node, 0, &info);
    const unsigned all = 1 + info.clusters * (1 + info.tiles_per_cluster);
    printf("%u cores less %u; tiles %x %x\n", all, all - info.cores_online, info.good_tiles[0],
           info.good_tiles[1]);
    for (size_t i = 0; i < count; ++i) {
        const struct maia_report* report = &reports[i].report;
        /* The partner also has things to say about its links. */
        if (report->fault == MAIA_FAULT_DEAD_TILE || report->fault == MAIA_FAULT_HUNG_ENGINE) {
            printf("report: xpu%u cluster %u tile %d, fault %u, remedy %u\n",
                   maia_unit_xpu(report->unit), maia_unit_cluster(report->unit),
                   (int)maia_unit_tile(report->unit), report->fault, report->remedy);
        }
    }
}

static void meet_dead_tile(void) {
    const maia_unit_t cluster = maia_cluster_unit(0, 0);
    const maia_unit_t tile = maia_tile_unit(0, 0, 1);
    maia_job_t jobs[MORE_THAN_A_QUEUE_HOLDS];
    for (unsigned i = 0; i < MORE_THAN_A_QUEUE_HOLDS; ++i) {
        jobs[i] = submit_blocked(tile);
    }
    await("the fill that the tile does not outlive",
          submit(cluster, maia_fill_descriptor(allocate(maia_sram_base(cluster)), 1, BYTES)));
    for (unsigned i = 0; i < MORE_THAN_A_QUEUE_HOLDS; ++i) {
        await("a job on the tile", jobs[i]);
    }
    submit(tile, maia_nop_descriptor());
}

static void meet_reset(void) {
    const maia_unit_t cluster = maia_cluster_unit(0, 1);
    const maia_job_t waiting = submit_blocked(maia_device_unit(0));
    await("the job on the hung engine", submit(cluster, maia_nop_descriptor()));
    await("a job that was waiting", waiting);

    const uint64_t far = allocate(maia_hbm_base(1, 0));
    await("the same engine, to the other XPU",
          submit(cluster, maia_fill_descriptor(far, 42, BYTES)));
    uint8_t last = 0;
    maia_copy_from_device(node, &last, far + BYTES - 1, 1);
    printf("it holds %u\n", last);
}

int main(void) {
    if (maia_open(&node) != MAIA_OK) {
        return 1;
    }
    show_state();
    meet_dead_tile();
    show_state();
    meet_reset();
    show_state();
    maia_close(node);
    return 0;
}
