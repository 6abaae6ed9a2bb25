/*
 * A TCP image that drives the example DMA engine. The stock ROM, DCP and CCP have trained the HBM
 * by the time that it starts. Afterwards it serves the host's jobs for the tile's own DMA engine.
 */
#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/runtime/service.h>
#include <maia/runtime/wait.h>
#include <stdio.h>
#include <stdlib.h>

#include "word_dma.h"

/* These follow the configuration file. */
#define SLOT 0U
#define INTERRUPT MAIA_IRQ_PLUGIN
#define HBM_WINDOW 0x00000000U
#define SRAM_WINDOW 0x80000000U

#define WORDS 3000U
#define TIMEOUT_US 5000U

static uint64_t dma;

static void require(bool holds, const char* problem) {
    if (!holds) {
        printf("word_dma: %s\n", problem);
        exit(1);
    }
}

/* Sleeps until the engine has finished, and returns whether it succeeded. */
static bool copy(uint32_t destination, uint32_t source, uint32_t bytes) {
    maia_write32(dma + WORD_DMA_SOURCE, source);
    maia_write32(dma + WORD_DMA_DESTINATION, destination);
    maia_write32(dma + WORD_DMA_BYTES, bytes);
    maia_write32(dma + WORD_DMA_START, 1);
    require(maia_wait_for_events(maia_clint_after_us(TIMEOUT_US)) != 0, "no interrupt came");
    const uint32_t status = maia_read32(dma + WORD_DMA_STATUS);
    maia_write32(dma + WORD_DMA_STATUS, 0);
    return status == WORD_DMA_DONE;
}

static uint32_t pattern(uint32_t index) {
    return index * 2654435761U;
}

int main(void) {
    const maia_unit_t self = maia_self();
    const unsigned xpu = maia_unit_xpu(self);
    volatile uint32_t* const sram = (volatile uint32_t*)maia_sram_base(self);
    volatile uint32_t* const hbm = (volatile uint32_t*)maia_hbm_base(xpu, maia_unit_cluster(self));
    dma = maia_unit_base(maia_plugin_unit(xpu, SLOT));
    require(maia_read32(dma + WORD_DMA_ID) == WORD_DMA_IDENTITY, "this is some other block");
    maia_wait_on(INTERRUPT);

    for (uint32_t i = 0; i < WORDS; ++i) {
        hbm[i] = pattern(i);
    }
    require(copy(SRAM_WINDOW, HBM_WINDOW, WORDS * sizeof *hbm), "the copy failed");
    for (uint32_t i = 0; i < WORDS; ++i) {
        require(sram[i] == pattern(i), "the copy differs");
        sram[i] = hbm[i] = 0; /* the host expects to find zeros */
    }
    printf("word_dma: copied %u words from HBM to SRAM\n", WORDS);

    static struct maia_service service;
    maia_service_open(&service);
    maia_service_run(&service);
}
