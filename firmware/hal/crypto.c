#include <maia/hal/crypto.h>
#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/crypto.h>
#include <string.h>

static uint64_t registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_CRYPTO_OFFSET;
}

static uint32_t status(void) {
    return maia_read32(registers() + MAIA_CRYPTO__STATUS);
}

bool maia_crypto_is_idle(void) {
    if (status() & MAIA_CRYPTO__STATUS__BUSY_bm) {
        return false;
    }
    maia_write32(registers() + MAIA_CRYPTO__INTR_STATE, MAIA_CRYPTO__INTR_STATE__DONE_bm);
    return true;
}

static void start(enum maia_crypto_command command, const void* message, uint32_t size) {
    const uint64_t crypto = registers();
    maia_write32(crypto + MAIA_CRYPTO__INTR_ENABLE, MAIA_CRYPTO__INTR_STATE__DONE_bm);
    maia_write64(crypto + MAIA_CRYPTO__MESSAGE, maia_global_address(message));
    maia_write32(crypto + MAIA_CRYPTO__LENGTH, size);
    maia_write32(crypto + MAIA_CRYPTO__COMMAND, command);
}

void maia_crypto_start_sha256(const void* message, uint32_t size) {
    start(MAIA_CRYPTO_COMMAND_SHA256, message, size);
}

void maia_crypto_start_verify(const void* message, uint32_t size, const uint8_t key[32],
                              const uint8_t signature[64]) {
    maia_write64(registers() + MAIA_CRYPTO__KEY, maia_global_address(key));
    maia_write64(registers() + MAIA_CRYPTO__SIGNATURE, maia_global_address(signature));
    start(MAIA_CRYPTO_COMMAND_VERIFY_ED25519, message, size);
}

bool maia_crypto_had_bus_error(void) {
    return status() & MAIA_CRYPTO__STATUS__BUS_ERROR_bm;
}

void maia_crypto_take_digest(uint8_t digest[MAIA_SHA256_SIZE]) {
    for (unsigned i = 0; i < MAIA_CRYPTO__DIGEST_COUNT; ++i) {
        const uint32_t word = maia_read32(registers() + MAIA_CRYPTO__DIGEST(i));
        memcpy(digest + i * sizeof word, &word, sizeof word);
    }
}

bool maia_crypto_has_verified(void) {
    return status() & MAIA_CRYPTO__STATUS__VERIFIED_bm;
}
