#include <assert.h>
#include <maia/mmio.h>
#include <maia/runtime/ring.h>
#include <stddef.h>

static_assert(sizeof(struct maia_command) == sizeof(struct maia_completion), "one size of entry");

#define WORDS (sizeof(union maia_ring_entry) / sizeof(uint64_t))

static uint64_t word_address(const struct maia_ring* ring, size_t word) {
    return ring->entries + ((ring->own & (ring->length - 1)) * WORDS + word) * sizeof(uint64_t);
}

bool maia_ring_peek(struct maia_ring* ring, union maia_ring_entry* entry) {
    if (ring->other == ring->own) {
        ring->other = maia_read32(ring->other_counter);
        if (ring->other == ring->own) {
            return false;
        }
    }
    for (size_t word = 0; word < WORDS; ++word) {
        entry->words[word] = maia_read64(word_address(ring, word));
    }
    return true;
}

void maia_ring_drop(struct maia_ring* ring) {
    const uint32_t old_head = ring->own++;
    maia_write32(ring->own_counter, ring->own);

    /* The tail is read after the head has moved, so a writer that saw a full ring is not missed. */
    maia_fence();
    ring->other = maia_read32(ring->other_counter);
    if (ring->other - old_head >= ring->length) {
        maia_write32(ring->bell.address, ring->bell.value);
    }
}

bool maia_ring_has_room(struct maia_ring* ring) {
    if (ring->own - ring->other >= ring->length) {
        maia_fence();
        ring->other = maia_read32(ring->other_counter);
    }
    return ring->own - ring->other < ring->length;
}

void maia_ring_put(struct maia_ring* ring, const union maia_ring_entry* entry) {
    for (size_t word = 0; word < WORDS; ++word) {
        maia_write64(word_address(ring, word), entry->words[word]);
    }
    maia_write32(ring->own_counter, ++ring->own);
    maia_write32(ring->bell.address, ring->bell.value);
}
