/*
 * The HBM controllers. Each is known by the address of its registers.
 *
 * The steps are in their order. None waits, so that the caller can take all stacks through each
 * together, and wait in its own way.
 */
#ifndef MAIA_HAL_HBM_H
#define MAIA_HAL_HBM_H

#include <stdbool.h>
#include <stdint.h>

#define MAIA_HBM_RESET_US 200U
#define MAIA_HBM_SETTLE_US 4000U

/* The link to the region's memory interface die must be up. */
uint64_t maia_hbm_stack(unsigned region, unsigned stack);

void maia_hbm_power(uint64_t stack);

/* MAIA_HBM_RESET_US later. */
void maia_hbm_release_reset(uint64_t stack);

/* MAIA_HBM_SETTLE_US later. */
void maia_hbm_train(uint64_t stack);
bool maia_hbm_is_trained(uint64_t stack);

/* Clears the contents. */
void maia_hbm_initialise(uint64_t stack);
bool maia_hbm_is_initialised(uint64_t stack);

void maia_hbm_enable(uint64_t stack);

#endif
