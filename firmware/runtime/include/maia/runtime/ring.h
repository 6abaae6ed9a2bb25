/*
 * One end of a ring of commands or completions. The host's rings and those in the mailboxes differ
 * only in where their entries, counters and bells are.
 */
#ifndef MAIA_RUNTIME_RING_H
#define MAIA_RUNTIME_RING_H

#include <maia/command.h>
#include <stdbool.h>

/* A write that wakes the other end. */
struct maia_bell {
    uint64_t address;
    uint32_t value;
};

struct maia_ring {
    uint64_t entries;     /* all three are global addresses */
    uint64_t own_counter; /* the tail for the writer, the head for the reader */
    uint64_t other_counter;
    struct maia_bell bell;
    uint32_t length; /* a power of two */
    uint32_t own;    /* the counters' values, the other's as last read */
    uint32_t other;
};

union maia_ring_entry {
    struct maia_command command;
    struct maia_completion completion;
    uint64_t words[sizeof(struct maia_command) / sizeof(uint64_t)];
};

/* For the reader. `peek` returns false if the ring is empty, and `drop` moves on. */
bool maia_ring_peek(struct maia_ring* ring, union maia_ring_entry* entry);
void maia_ring_drop(struct maia_ring* ring);

/* For the writer. After a false `has_room`, its bell will ring when there is some. */
bool maia_ring_has_room(struct maia_ring* ring);
void maia_ring_put(struct maia_ring* ring, const union maia_ring_entry* entry);

#endif
