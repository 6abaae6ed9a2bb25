#include <maia/hal/fuses.h>
#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/fuses.h>
#include <string.h>

static uint64_t registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_FUSES_OFFSET;
}

bool maia_fuses_key_hash(uint8_t hash[MAIA_SHA256_SIZE]) {
    uint32_t burnt = 0;
    for (unsigned i = 0; i < MAIA_FUSES__KEY_HASH_COUNT; ++i) {
        const uint32_t word = maia_read32(registers() + MAIA_FUSES__KEY_HASH(i));
        memcpy(hash + i * sizeof word, &word, sizeof word);
        burnt |= word;
    }
    return burnt != 0;
}

unsigned maia_fuses_rollback_counter(void) {
    unsigned count = 0;
    for (unsigned i = 0; i < MAIA_FUSES__ROLLBACK_COUNT; ++i) {
        count += __builtin_popcount(maia_read32(registers() + MAIA_FUSES__ROLLBACK(i)));
    }
    return count;
}

bool maia_fuses_are_busy(void) {
    return maia_read32(registers() + MAIA_FUSES__STATUS) & MAIA_FUSES__STATUS__BUSY_bm;
}

bool maia_fuses_start_raising_counter(unsigned target) {
    unsigned count = maia_fuses_rollback_counter();
    for (unsigned i = 0; i < MAIA_FUSES__ROLLBACK_COUNT && count < target; ++i) {
        uint32_t word = maia_read32(registers() + MAIA_FUSES__ROLLBACK(i));
        if (word == UINT32_MAX) {
            continue;
        }
        for (; word != UINT32_MAX && count < target; ++count) {
            word |= word + 1; /* its lowest clear bit */
        }
        maia_write32(registers() + MAIA_FUSES__BURN_BITS, word);
        maia_write32(registers() + MAIA_FUSES__BURN, MAIA_FUSES__ROLLBACK(i));
        return true;
    }
    return false;
}
