/* The fuses of secure boot. Nothing undoes a burn. */
#ifndef MAIA_HAL_FUSES_H
#define MAIA_HAL_FUSES_H

#include <maia/hal/crypto.h>

/* Returns whether a key is fused. */
bool maia_fuses_key_hash(uint8_t hash[MAIA_SHA256_SIZE]);

unsigned maia_fuses_rollback_counter(void);

bool maia_fuses_are_busy(void);

/* Starts to burn one word towards that count. Returns false if it has been reached. */
bool maia_fuses_start_raising_counter(unsigned target);

#endif
