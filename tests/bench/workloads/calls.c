/* Calls: recursion, function pointers, and the C library's sorting and formatting. */
#include <stdio.h>
#include <stdlib.h>

enum { VALUES = 512, ROUNDS = 400 };

static int values[VALUES];

__attribute__((noinline)) static unsigned long fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int compare(const void* a, const void* b) {
    return *(const int*)a - *(const int*)b;
}

int main(void) {
    unsigned long sum = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        sum += fibonacci(20 + round % 2);
        for (int i = 0; i < VALUES; i++) {
            char text[24];
            snprintf(text, sizeof text, "%lu", (sum + i) * 2654435761U % 100000);
            values[i] = (int)strtol(text, NULL, 10);
        }
        qsort(values, VALUES, sizeof values[0], compare);
        sum += values[round];
    }
    printf("%lu\n", sum);
    return 0;
}
