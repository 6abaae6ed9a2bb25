/* SHA-256, as FIPS 180-4 defines it, of a message that lies in memory whole. */
#ifndef MAIA_ROM_SHA256_H
#define MAIA_ROM_SHA256_H

#include <stddef.h>
#include <stdint.h>

#define SHA256_DIGEST_SIZE 32U

void sha256(const void* message, size_t size, uint8_t digest[SHA256_DIGEST_SIZE]);

#endif
