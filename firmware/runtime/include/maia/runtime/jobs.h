/* Runs commands on one engine's queue, and turns their ends into completions. */
#ifndef MAIA_RUNTIME_JOBS_H
#define MAIA_RUNTIME_JOBS_H

#include <maia/command.h>
#include <maia/hal/queue.h>

struct maia_jobs {
    struct maia_descriptor ring[MAIA_QUEUE_DEPTH];
    struct maia_command commands[MAIA_QUEUE_DEPTH];
    struct maia_queue queue;
    uint32_t accepted; /* both count commands */
    uint32_t reported;
    bool is_lent;
};

/* Takes over an idle queue, and enables its interrupt. */
void maia_jobs_open(struct maia_jobs* jobs, maia_handle_t queue);

/* Starts a valid command. Returns false if MAIA_QUEUE_DEPTH are outstanding. */
bool maia_jobs_accept(struct maia_jobs* jobs, const struct maia_command* command);

/*
 * If the oldest command has ended, says how and returns true. After a halt the queue is flushed,
 * and the commands behind the one that failed are started again.
 */
bool maia_jobs_collect(struct maia_jobs* jobs, struct maia_completion* completion);

static inline bool maia_jobs_are_idle(const struct maia_jobs* jobs) {
    return jobs->accepted == jobs->reported;
}

/* Lets another use the idle queue. Commands are still accepted, and start when it is taken back. */
static inline void maia_jobs_lend(struct maia_jobs* jobs) {
    jobs->is_lent = true;
}

/* The queue must be idle again. */
void maia_jobs_take_back(struct maia_jobs* jobs);

#endif
