/* Keeps the example DMA engine busy in the boot SRAM for ROUNDS copies, asleep meanwhile. */
#include <maia/mmio.h>
#include <maia/runtime/wait.h>

#include "../../../examples/plugins/word_dma.h"

#ifndef ROUNDS
#define ROUNDS 1
#endif

#define BYTES 0x200000U

int main(void) {
    const uint64_t dma = maia_unit_base(maia_plugin_unit(0, 0));
    volatile uint64_t* const sram = (volatile uint64_t*)(maia_xpu_base(0) + MAIA_SRAM_OFFSET);
    for (unsigned i = 0; i < BYTES / sizeof *sram; ++i) {
        sram[i] = i;
    }
    maia_wait_on(MAIA_IRQ_PLUGIN);
    for (int round = 0; round < ROUNDS; ++round) {
        maia_write32(dma + WORD_DMA_SOURCE, round % 2 * BYTES);
        maia_write32(dma + WORD_DMA_DESTINATION, (1 - round % 2) * BYTES);
        maia_write32(dma + WORD_DMA_BYTES, BYTES);
        maia_write32(dma + WORD_DMA_START, 1);
        maia_wait_for_events(MAIA_NEVER);
        if (maia_read32(dma + WORD_DMA_STATUS) != WORD_DMA_DONE) {
            return 1;
        }
        maia_write32(dma + WORD_DMA_STATUS, 0);
    }
    return 0;
}
