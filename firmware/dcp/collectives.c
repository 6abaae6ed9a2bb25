/* Turns the host's COLLECTIVE commands into jobs for this XPU's queues. */
#include <maia/hal/identity.h>
#include <maia/mailbox.h>
#include <maia/mmio.h>
#include <maia/runtime/plan.h>

#include "dcp.h"

/* A lane's jobs end in order, so one plan more than a queue can hold is always free. */
#define PLANS (MAIA_QUEUE_DEPTH + 1)

static struct maia_plan plans[MAIA_COLLECTIVE_LANES][PLANS] __attribute__((noinit));
static unsigned latest[MAIA_COLLECTIVE_LANES];
static uint32_t latest_id[MAIA_COLLECTIVE_LANES];

static bool fetch(struct maia_collective* collective, uint64_t address) {
    if (address % sizeof(uint64_t) != 0 || !maia_lies_in_hbm(address, sizeof *collective)) {
        return false;
    }
    uint64_t words[sizeof *collective / sizeof(uint64_t)];
    for (unsigned word = 0; word < sizeof words / sizeof *words; ++word) {
        words[word] = maia_read64(address + word * sizeof *words);
    }
    memcpy(collective, words, sizeof words);
    return true;
}

void plan_collective(struct maia_command* command) {
    const uint32_t lane = command->collective.lane;
    const uint64_t semaphores = command->collective.semaphores;
    const uint64_t most =
        command->context == 0 ? 0 : MAIA_USER_SEMAPHORES - MAIA_COLLECTIVE_SEMAPHORES;
    struct maia_collective collective;
    if (lane >= MAIA_COLLECTIVE_LANES || semaphores > most ||
        !fetch(&collective, command->collective.arguments) ||
        command->collective.queue != maia_lane_queue(maia_self_xpu(), lane)) {
        return;
    }
    /* A command that found a child's ring full comes here again. */
    const unsigned slot = (latest[lane] + (command->id != latest_id[lane])) % PLANS;
    struct maia_plan* plan = &plans[lane][slot];
    if (!maia_plan_collective(plan, &collective, lane,
                              command->context == 0 ? MAIA_SEMAPHORE_COLLECTIVES : semaphores)) {
        return;
    }
    latest[lane] = slot;
    latest_id[lane] = command->id;
    command->opcode = MAIA_COMMAND_SUBMIT;
    command->submit.list = maia_global_address(plan->list);
    command->submit.count = plan->length;
    command->submit.reserved = 0;
}
