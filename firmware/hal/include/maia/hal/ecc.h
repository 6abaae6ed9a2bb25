/*
 * The ECC of a unit's SRAM or, for a memory interface die, of its HBM region.
 * Offsets count from the start of that memory.
 */
#ifndef MAIA_HAL_ECC_H
#define MAIA_HAL_ECC_H

#include <maia/address.h>
#include <maia/regs/ecc.h>

struct maia_ecc_error {
    enum maia_ecc_severity severity;
    uint64_t offset;
};

/* Raises the interrupt whenever an error is logged. */
void maia_ecc_enable_interrupt(maia_unit_t unit);

/* Clears the interrupt. Do so before emptying the log, so as to miss nothing. */
void maia_ecc_acknowledge(maia_unit_t unit);

/* Takes the oldest error out of the log. Returns false if there is none. */
bool maia_ecc_take_error(maia_unit_t unit, struct maia_ecc_error* error);

/* Has the scrubber pass over the memory once in that time. 0 stops it. */
void maia_ecc_set_scrub_period(maia_unit_t unit, uint32_t microseconds);

/* Writes a word back corrected. */
void maia_ecc_scrub(maia_unit_t unit, uint64_t offset);

/* Moves a page onto a spare row. Returns false if there is none left. */
bool maia_ecc_retire(maia_unit_t unit, uint64_t offset);

/* Errors logged since reset. */
uint32_t maia_ecc_corrected(maia_unit_t unit);
uint32_t maia_ecc_uncorrectable(maia_unit_t unit);

uint32_t maia_ecc_spare_rows(maia_unit_t unit);

#endif
