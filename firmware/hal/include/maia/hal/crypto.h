/* The crypto block. A command's end raises MAIA_IRQ_CRYPTO, until maia_crypto_is_idle sees it. */
#ifndef MAIA_HAL_CRYPTO_H
#define MAIA_HAL_CRYPTO_H

#include <stdbool.h>
#include <stdint.h>

#define MAIA_SHA256_SIZE 32U

bool maia_crypto_is_idle(void);

/* Each starts a command on an idle block. The operands must not lie in the ROM or its RAM. */
void maia_crypto_start_sha256(const void* message, uint32_t size);
void maia_crypto_start_verify(const void* message, uint32_t size, const uint8_t key[32],
                              const uint8_t signature[64]);

/* Once it has ended. */
bool maia_crypto_had_bus_error(void);
void maia_crypto_take_digest(uint8_t digest[MAIA_SHA256_SIZE]);
bool maia_crypto_has_verified(void);

#endif
