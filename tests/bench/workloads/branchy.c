/* Branches that depend on the data: heapsort and binary search of random keys. */
#include <stdint.h>
#include <stdio.h>

enum { KEYS = 4096, ROUNDS = 160 };

static uint32_t keys[KEYS];
static uint32_t seed = 1;

static uint32_t next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static void sift(unsigned root, unsigned end) {
    const uint32_t key = keys[root];
    for (unsigned child = 2 * root + 1; child < end; child = 2 * root + 1) {
        if (child + 1 < end && keys[child + 1] > keys[child]) {
            child++;
        }
        if (keys[child] <= key) {
            break;
        }
        keys[root] = keys[child];
        root = child;
    }
    keys[root] = key;
}

static void sort(void) {
    for (unsigned root = KEYS / 2; root-- > 0;) {
        sift(root, KEYS);
    }
    for (unsigned end = KEYS - 1; end > 0; end--) {
        const uint32_t largest = keys[0];
        keys[0] = keys[end];
        keys[end] = largest;
        sift(0, end);
    }
}

static unsigned rank_of(uint32_t key) {
    unsigned low = 0;
    unsigned high = KEYS;
    while (low < high) {
        const unsigned middle = (low + high) / 2;
        if (keys[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int main(void) {
    unsigned long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < KEYS; i++) {
            keys[i] = next_random();
        }
        sort();
        for (int i = 0; i < KEYS; i++) {
            sum += rank_of(next_random());
        }
    }
    printf("%lu\n", sum);
    return 0;
}
