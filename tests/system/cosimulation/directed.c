/* One use of each thing that a planted bug breaks. The tests find lines by their comments. */
#include "traffic.h"

#define SOURCE (MAIA_XPU_BASE + MAIA_SRAM_OFFSET)
#define DESTINATION (SOURCE + 0x10000)

static struct maia_descriptor ring[4];

static void use_synchronizer(void) {
    SYNC(MAIA_SYNC__ADD(5)) = 2;
    SYNC(MAIA_SYNC__ADD(5)) = 3; /* second signal */
    SYNC(MAIA_SYNC__TAKE(5)) = 4;
    SYNC(MAIA_SYNC__TAKE(5)) = 1; /* take all */

    SYNC(MAIA_SYNC__COUNT(6)) = 0xffff;
    SYNC(MAIA_SYNC__TAKE(6)) = 1;
    SYNC(MAIA_SYNC__COUNT(7)) = 0x20000;
    SYNC(MAIA_SYNC__TAKE(7)) = 1;
    digest(SYNC(MAIA_SYNC__COUNT(6)));
    digest(SYNC(MAIA_SYNC__COUNT(7))); /* wide count */

    SYNC(MAIA_SYNC__INTR_ENABLE) = 1;
    SYNC(MAIA_SYNC__THRESHOLD__COUNT(0)) = 3;
    SYNC(MAIA_SYNC__THRESHOLD__CONTROL(0)) = 8 | MAIA_SYNC__THRESHOLDX__CONTROL__ENABLE_bm;
    SYNC(MAIA_SYNC__ADD(8)) = 3; /* threshold */

    SYNC(MAIA_SYNC__BARRIER__CONTROL(0)) = 9 | 20 << 8 | 3 << 16;
    SYNC(MAIA_SYNC__ADD(9)) = 3; /* barrier */
    digest(SYNC(MAIA_SYNC__COUNT(22)));
}

/* Copies `rows` rows of `bytes` bytes, which lie 256 apart, and is tagged with its place. */
static struct maia_descriptor* copy(unsigned place, unsigned from, unsigned to, uint32_t rows,
                                    uint32_t bytes) {
    struct maia_descriptor* descriptor = &ring[place];
    descriptor->opcode = MAIA_OPCODE_COPY;
    descriptor->tag = place + 1;
    descriptor->element_size = 1;
    descriptor->shape[0] = descriptor->shape[1] = 1;
    descriptor->shape[2] = rows;
    descriptor->shape[3] = bytes;
    descriptor->source = (struct maia_operand){SOURCE + from, {0, 0, 256, 1}};
    descriptor->destination = (struct maia_operand){DESTINATION + to, {0, 0, 256, 1}};
    return descriptor;
}

static void use_dma(void) {
    for (unsigned index = 0; index < 0x1000; ++index) {
        REG8(SOURCE + index) = (uint8_t)(1 + index % 251);
    }
    QUEUE64(MAIA_QUEUE__RING_BASE) = global(ring);
    QUEUE(MAIA_QUEUE__RING_ENTRIES) = 4;
    QUEUE(MAIA_QUEUE__INTR_ENABLE) = MAIA_QUEUE__INTR_STATE__DONE_bm;

    copy(0, 0, 0, 1, 128);
    copy(1, 3, 0x1000, 1, 100)->key = 0x1234;
    struct maia_descriptor* rows = copy(2, 0, 0x2000, 4, 64);
    for (unsigned slot = 0; slot < 3; ++slot) {
        rows->signals[slot] = (struct maia_semaphore_use){semaphore(30 + slot), 1 + slot};
    }
    copy(3, 0, 0x3000, 1, 0x1000)->flags = MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm;
    __sync_synchronize();
    QUEUE(MAIA_QUEUE__DOORBELL) = 4; /* doorbell */
    while (QUEUE(MAIA_QUEUE__HEAD) != 4) {
    }
}

int main(void) {
    use_synchronizer();
    use_dma();
    return 0;
}
