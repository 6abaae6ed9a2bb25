/* Integer mix: a sieve, a table-driven CRC, a matrix product and a hash, over small arrays. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 8192, SIDE = 24, ROUNDS = 1200 };

static uint8_t composite[BYTES];
static uint32_t crc_table[256];
static int32_t left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

static unsigned sieve(void) {
    unsigned primes = 0;
    memset(composite, 0, sizeof composite);
    for (unsigned n = 2; n < BYTES; n++) {
        if (!composite[n]) {
            primes++;
            for (unsigned multiple = 2 * n; multiple < BYTES; multiple += n) {
                composite[multiple] = 1;
            }
        }
    }
    return primes;
}

static uint32_t crc(uint32_t value) {
    for (unsigned i = 0; i < BYTES; i++) {
        value = crc_table[(value ^ composite[i]) & 0xff] ^ value >> 8;
    }
    return value;
}

static uint32_t multiply(uint32_t seed) {
    uint32_t hash = seed;
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            seed = seed * 1664525 + 1013904223;
            left[i][j] = (int32_t)(seed >> 24);
            right[j][i] = (int32_t)(seed % 251);
        }
    }
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            product[i][j] = 0;
            for (int k = 0; k < SIDE; k++) {
                product[i][j] += left[i][k] * right[k][j];
            }
            hash = (hash << 5 | hash >> 27) ^ (uint32_t)product[i][j];
        }
    }
    return hash;
}

int main(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 8; bit++) {
            value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
        }
        crc_table[byte] = value;
    }
    uint32_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        sum = multiply(crc(sum + sieve()));
    }
    printf("%lu\n", (unsigned long)sum);
    return 0;
}
