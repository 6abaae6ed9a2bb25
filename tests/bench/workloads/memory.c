/* Memory traffic over 2 MiB: streaming, a scattered histogram and a pointer chase. */
#include <stdint.h>
#include <stdio.h>

enum { WORDS = 1 << 16, ROUNDS = 240 };

static uint64_t source[WORDS], copy[WORDS], counts[WORDS], next[WORDS];

int main(void) {
    for (uint64_t i = 0; i < WORDS; i++) {
        source[i] = i * 0x9e3779b97f4a7c15;
        next[i] = (i * 20077 + 12345) % WORDS;
    }
    uint64_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WORDS; i++) {
            copy[i] = source[i] + counts[i];
        }
        for (int i = 0; i < WORDS; i++) {
            counts[(copy[i] >> 40) % WORDS] += i;
        }
        for (uint64_t step = 0, at = sum % WORDS; step < WORDS; step++, at = next[at]) {
            sum += counts[at];
        }
    }
    printf("%lu\n", (unsigned long)sum);
    return 0;
}
