#include <maia/hal/identity.h>
#include <maia/hal/queue.h>
#include <maia/mmio.h>

#define ALL_INTERRUPTS                                                    \
    (MAIA_QUEUE__INTR_STATE__DONE_bm | MAIA_QUEUE__INTR_STATE__ERROR_bm | \
     MAIA_QUEUE__INTR_STATE__HUNG_bm)

void maia_queue_open(struct maia_queue* queue, maia_handle_t handle, struct maia_descriptor* ring,
                     uint32_t entries) {
    queue->handle = handle;
    queue->registers =
        maia_unit_base(maia_handle_unit(handle)) + MAIA_QUEUE_OFFSET(maia_handle_number(handle));
    queue->ring = ring;
    queue->entries = entries;
    queue->pushed = queue->completed = maia_read32(queue->registers + MAIA_QUEUE__DOORBELL);
    maia_write64(queue->registers + MAIA_QUEUE__RING_BASE, maia_global_address(ring));
    maia_write32(queue->registers + MAIA_QUEUE__RING_ENTRIES, entries);
}

bool maia_queue_push(struct maia_queue* queue, const struct maia_descriptor* descriptor) {
    if (queue->pushed - queue->completed == queue->entries &&
        maia_queue_pending(queue) == queue->entries) {
        return false;
    }
    *maia_queue_next_entry(queue) = *descriptor;
    maia_queue_ring(queue);
    return true;
}

struct maia_descriptor* maia_queue_next_entry(const struct maia_queue* queue) {
    return &queue->ring[queue->pushed % queue->entries];
}

void maia_queue_ring(struct maia_queue* queue) {
    maia_write32(queue->registers + MAIA_QUEUE__DOORBELL, ++queue->pushed);
}

void maia_queue_set_context(const struct maia_queue* queue, uint32_t context) {
    maia_write32(queue->registers + MAIA_QUEUE__CONTEXT, context);
}

uint32_t maia_queue_pending(struct maia_queue* queue) {
    queue->completed = maia_read32(queue->registers + MAIA_QUEUE__HEAD);
    return queue->pushed - queue->completed;
}

bool maia_queue_halted(const struct maia_queue* queue, struct maia_queue_fault* fault) {
    const uint32_t status = maia_read32(queue->registers + MAIA_QUEUE__STATUS);
    if (MAIA_FIELD_GET(MAIA_QUEUE__STATUS__STATE, status) != MAIA_QUEUE_STATE_HALTED) {
        return false;
    }
    fault->error = MAIA_FIELD_GET(MAIA_QUEUE__STATUS__ERROR, status);
    fault->tag = maia_queue_tag(queue);
    fault->address = maia_read64(queue->registers + MAIA_QUEUE__ERROR_ADDRESS);
    return true;
}

void maia_queue_flush(struct maia_queue* queue) {
    maia_write32(queue->registers + MAIA_QUEUE__COMMAND, MAIA_QUEUE__COMMAND__FLUSH_bm);
    queue->completed = queue->pushed;
}

bool maia_queue_is_hung(const struct maia_queue* queue) {
    return maia_read32(queue->registers + MAIA_QUEUE__STATUS) & MAIA_QUEUE__STATUS__HUNG_bm;
}

uint32_t maia_queue_tag(const struct maia_queue* queue) {
    return maia_read32(queue->registers + MAIA_QUEUE__TAG);
}

void maia_queue_revive(const struct maia_queue* queue) {
    maia_write32(queue->registers + MAIA_QUEUE__COMMAND, MAIA_QUEUE__COMMAND__REVIVE_bm);
}

void maia_queue_enable_interrupt(const struct maia_queue* queue) {
    maia_write32(queue->registers + MAIA_QUEUE__INTR_ENABLE, ALL_INTERRUPTS);
}

void maia_queue_interrupt_when_done(const struct maia_queue* queue, bool enable) {
    const uint32_t done = MAIA_QUEUE__INTR_STATE__DONE_bm;
    if (enable) {
        maia_write32(queue->registers + MAIA_QUEUE__INTR_STATE, done);
    }
    maia_write32(queue->registers + MAIA_QUEUE__INTR_ENABLE, ALL_INTERRUPTS & ~(enable ? 0 : done));
}

void maia_queue_acknowledge(const struct maia_queue* queue) {
    maia_write32(queue->registers + MAIA_QUEUE__INTR_STATE, ALL_INTERRUPTS);
}
