#include "sha256.h"

#include <string.h>

#define BLOCK_SIZE 64U
#define BLOCK_WORDS 16U
#define STATE_WORDS 8U
#define ROUNDS 64U

static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static const uint32_t initial_state[STATE_WORDS] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

/* RV64GC has no rotation. With the word in both halves of a register, one shift does as well. */
static inline uint64_t doubled(uint32_t x) {
    const uint64_t upper = (uint64_t)x << 32;
    return upper | upper >> 32;
}

static inline uint32_t big_sigma(uint32_t x, unsigned first, unsigned second, unsigned third) {
    const uint64_t both = doubled(x);
    return (uint32_t)(both >> first ^ both >> second ^ both >> third);
}

static inline uint32_t small_sigma(uint32_t x, unsigned first, unsigned second, unsigned shift) {
    const uint64_t both = doubled(x);
    return (uint32_t)(both >> first ^ both >> second) ^ x >> shift;
}

/* One round. The caller passes the variables on by one place each time, so none has to move. */
static inline void step(uint32_t a, uint32_t b, uint32_t c, uint32_t* d, uint32_t e, uint32_t f,
                        uint32_t g, uint32_t* h, uint32_t input) {
    const uint32_t choice = g ^ (e & (f ^ g));
    const uint32_t majority = b ^ ((a ^ b) & (b ^ c));
    const uint32_t sum = *h + big_sigma(e, 6, 11, 25) + choice + input;
    *d += sum;
    *h = sum + big_sigma(a, 2, 13, 22) + majority;
}

static void compress(uint32_t state[STATE_WORDS], const uint8_t* block) {
    uint32_t w[ROUNDS];
    /* A word at a time, since each load from the boot SRAM is slow. */
    memcpy(w, block, BLOCK_SIZE);
    for (unsigned t = 0; t < BLOCK_WORDS; ++t) {
        const uint8_t* bytes = (const uint8_t*)&w[t];
        w[t] = (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
    for (unsigned t = BLOCK_WORDS; t < ROUNDS; ++t) {
        w[t] = small_sigma(w[t - 2], 17, 19, 10) + w[t - 7] + small_sigma(w[t - 15], 7, 18, 3) +
               w[t - 16];
    }

    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (size_t t = 0; t < ROUNDS; t += STATE_WORDS) {
        const uint32_t* k = &round_constants[t];
        const uint32_t* x = &w[t];
        step(a, b, c, &d, e, f, g, &h, k[0] + x[0]);
        step(h, a, b, &c, d, e, f, &g, k[1] + x[1]);
        step(g, h, a, &b, c, d, e, &f, k[2] + x[2]);
        step(f, g, h, &a, b, c, d, &e, k[3] + x[3]);
        step(e, f, g, &h, a, b, c, &d, k[4] + x[4]);
        step(d, e, f, &g, h, a, b, &c, k[5] + x[5]);
        step(c, d, e, &f, g, h, a, &b, k[6] + x[6]);
        step(b, c, d, &e, f, g, h, &a, k[7] + x[7]);
    }
    const uint32_t worked[STATE_WORDS] = {a, b, c, d, e, f, g, h};
    for (unsigned i = 0; i < STATE_WORDS; ++i) {
        state[i] += worked[i];
    }
}

void sha256(const void* message, size_t size, uint8_t digest[SHA256_DIGEST_SIZE]) {
    uint32_t state[STATE_WORDS];
    memcpy(state, initial_state, sizeof state);

    const uint8_t* next = message;
    size_t left = size;
    for (; left >= BLOCK_SIZE; left -= BLOCK_SIZE, next += BLOCK_SIZE) {
        compress(state, next);
    }

    /* The padding: a one bit, zeros, and the length in bits, ending the first block it fits. */
    uint8_t tail[2 * BLOCK_SIZE] = {0};
    const uint64_t bits = (uint64_t)size * 8;
    const size_t end = left + 1 + sizeof bits <= BLOCK_SIZE ? BLOCK_SIZE : sizeof tail;
    memcpy(tail, next, left);
    tail[left] = 0x80;
    for (unsigned i = 0; i < sizeof bits; ++i) {
        tail[end - 1 - i] = (uint8_t)(bits >> 8 * i);
    }
    for (size_t start = 0; start < end; start += BLOCK_SIZE) {
        compress(state, tail + start);
    }

    for (unsigned i = 0; i < SHA256_DIGEST_SIZE; ++i) {
        digest[i] = (uint8_t)(state[i / 4] >> (24 - 8 * (i % 4)));
    }
}
