/* What the stock firmware does about the errors that ECC finds. */
#ifndef MAIA_RUNTIME_MEMORY_ERRORS_H
#define MAIA_RUNTIME_MEMORY_ERRORS_H

#include <maia/address.h>

#define MAIA_SRAM_SCRUB_US 1000U
#define MAIA_HBM_SCRUB_US 32000U

/* Starts the scrubber of the unit's memory, and lets its errors end maia_wait_for_events. */
void maia_watch_memory(maia_unit_t unit, enum maia_irq source, uint32_t scrub_period_us);

/*
 * Empties the log of the unit's memory, which starts at `base`, and reports each error. It scrubs
 * what was corrected, and retires a page with more than one bad bit in a word if there is a spare
 * row. Poison stays, so that nobody takes lost data for good.
 */
void maia_mend_memory(maia_unit_t unit, uint64_t base);

#endif
