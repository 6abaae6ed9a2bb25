/* An engine's command queue. */
#ifndef MAIA_HAL_QUEUE_H
#define MAIA_HAL_QUEUE_H

#include <maia/address.h>
#include <maia/descriptor.h>
#include <maia/regs/queue.h>

struct maia_queue {
    maia_handle_t handle;
    uint64_t registers;
    struct maia_descriptor* ring;
    uint32_t entries;
    uint32_t pushed;    /* the doorbell's value */
    uint32_t completed; /* HEAD, as last read */
};

struct maia_queue_fault {
    enum maia_queue_error error;
    uint32_t tag;
    uint64_t address;
};

/*
 * Takes over an idle queue, whoever used it before. `entries` is a power of two, and `ring` must
 * have a global address within the engine's reach, as the RAM of its own unit has.
 */
void maia_queue_open(struct maia_queue* queue, maia_handle_t handle, struct maia_descriptor* ring,
                     uint32_t entries);

/* Copies the descriptor to the ring and rings the doorbell. Returns false if the ring is full. */
bool maia_queue_push(struct maia_queue* queue, const struct maia_descriptor* descriptor);

/* The two halves of a push, for a caller that knows there is room and fills the entry itself. */
struct maia_descriptor* maia_queue_next_entry(const struct maia_queue* queue);
void maia_queue_ring(struct maia_queue* queue);

/* For the descriptors in the ring. Set it while the queue is idle. */
void maia_queue_set_context(const struct maia_queue* queue, uint32_t context);

/* How many of the descriptors pushed have not completed. */
uint32_t maia_queue_pending(struct maia_queue* queue);

/* If the queue has halted, says why and returns true. */
bool maia_queue_halted(const struct maia_queue* queue, struct maia_queue_fault* fault);

/* Abandons all that is pending, and ends a halt. */
void maia_queue_flush(struct maia_queue* queue);

bool maia_queue_is_hung(const struct maia_queue* queue);

/* Of the descriptor in hand, or else of the last one. */
uint32_t maia_queue_tag(const struct maia_queue* queue);

/* Resets a hung engine. An operation that was under way halts the queue; all else carries on. */
void maia_queue_revive(const struct maia_queue* queue);

/* Raises the queue's interrupt on a halt or a hang, and when a descriptor that asks for it
 * completes. */
void maia_queue_enable_interrupt(const struct maia_queue* queue);

/* The same for a halt or a hang, and only if `enable` for the descriptors that complete later. */
void maia_queue_interrupt_when_done(const struct maia_queue* queue, bool enable);

/* Clears the interrupt. Do so before looking at the queue, so as to miss nothing. */
void maia_queue_acknowledge(const struct maia_queue* queue);

#endif
