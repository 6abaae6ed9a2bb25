#include <maia/runtime/jobs.h>

static struct maia_descriptor descriptor_for(const struct maia_command* command) {
    switch (command->opcode) {
        case MAIA_COMMAND_COPY:
            return maia_copy_descriptor(command->copy.destination, command->copy.source,
                                        (uint32_t)command->copy.bytes);
        case MAIA_COMMAND_FILL:
            return maia_fill_descriptor(command->fill.destination, (uint8_t)command->fill.value,
                                        (uint32_t)command->fill.bytes);
        default: return maia_chain_descriptor(command->submit.list, command->submit.count, 1);
    }
}

/* The ring has room for every command that can be outstanding. */
static void push(struct maia_jobs* jobs, uint32_t number) {
    const struct maia_command* command = &jobs->commands[number % MAIA_QUEUE_DEPTH];
    struct maia_descriptor descriptor = descriptor_for(command);
    descriptor.context = command->context;
    descriptor.flags = MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm;
    maia_queue_push(&jobs->queue, &descriptor);
}

static void start_afresh(struct maia_jobs* jobs) {
    maia_queue_flush(&jobs->queue);
    for (uint32_t number = jobs->reported; number != jobs->accepted; ++number) {
        push(jobs, number);
    }
}

void maia_jobs_open(struct maia_jobs* jobs, maia_handle_t queue) {
    jobs->accepted = jobs->reported = 0;
    jobs->is_lent = false;
    maia_queue_open(&jobs->queue, queue, jobs->ring, MAIA_QUEUE_DEPTH);
    maia_queue_enable_interrupt(&jobs->queue);
}

bool maia_jobs_accept(struct maia_jobs* jobs, const struct maia_command* command) {
    if (jobs->accepted - jobs->reported == MAIA_QUEUE_DEPTH) {
        return false;
    }
    jobs->commands[jobs->accepted % MAIA_QUEUE_DEPTH] = *command;
    if (!jobs->is_lent) {
        push(jobs, jobs->accepted);
    }
    ++jobs->accepted;
    return true;
}

void maia_jobs_take_back(struct maia_jobs* jobs) {
    jobs->is_lent = false;
    maia_queue_open(&jobs->queue, jobs->queue.handle, jobs->ring, MAIA_QUEUE_DEPTH);
    maia_queue_interrupt_when_done(&jobs->queue, true);
    start_afresh(jobs);
}

bool maia_jobs_collect(struct maia_jobs* jobs, struct maia_completion* completion) {
    const uint32_t outstanding = jobs->accepted - jobs->reported;
    if (outstanding == 0 || jobs->is_lent) {
        return false;
    }
    /* In this order: once the queue has halted its head stands still, at the command at fault. */
    struct maia_queue_fault fault;
    const bool halted = maia_queue_halted(&jobs->queue, &fault);
    const bool done = maia_queue_pending(&jobs->queue) < outstanding;
    if (!done && !halted) {
        return false;
    }
    /* A copy or a fill can be made twice. A list's waits, signals and sums cannot. */
    if (!done && fault.error == MAIA_QUEUE_ERROR_HUNG &&
        jobs->commands[jobs->reported % MAIA_QUEUE_DEPTH].opcode != MAIA_COMMAND_SUBMIT) {
        start_afresh(jobs);
        return false;
    }
    *completion = (struct maia_completion){
        .status = done ? MAIA_COMPLETION_DONE : MAIA_COMPLETION_HALTED,
        .id = jobs->commands[jobs->reported++ % MAIA_QUEUE_DEPTH].id,
        .queue = jobs->queue.handle,
    };
    if (!done) {
        completion->queue_error = fault.error;
        completion->tag = fault.tag;
        completion->address = fault.address;
        start_afresh(jobs);
    }
    return true;
}
