/* Floating point: gravity in double precision, and a filter with exponentials in single. */
#include <math.h>
#include <stdio.h>

enum { BODIES = 16, TAPS = 32, SAMPLES = 256, ROUNDS = 3000 };

static double position[BODIES][3], velocity[BODIES][3];
static float samples[SAMPLES + TAPS], taps[TAPS];

static void attract(void) {
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES; j++) {
            double gap[3];
            double square = 0.01;
            for (int axis = 0; axis < 3; axis++) {
                gap[axis] = position[j][axis] - position[i][axis];
                square += gap[axis] * gap[axis];
            }
            const double pull = 0.001 / (square * sqrt(square));
            for (int axis = 0; axis < 3; axis++) {
                velocity[i][axis] += gap[axis] * pull;
                position[i][axis] += velocity[i][axis] * 0.001;
            }
        }
    }
}

static void filter(void) {
    for (int i = 0; i < SAMPLES; i++) {
        float sum = 0;
        for (int tap = 0; tap < TAPS; tap++) {
            sum += taps[tap] * samples[i + tap];
        }
        samples[i] = 1 / (1 + expf(-sum));
    }
}

int main(void) {
    for (int i = 0; i < 3 * BODIES; i++) {
        position[i / 3][i % 3] = sin(i);
    }
    for (int tap = 0; tap < TAPS; tap++) {
        taps[tap] = cosf((float)tap);
    }
    for (int round = 0; round < ROUNDS; round++) {
        attract();
        filter();
    }
    printf("%a %a\n", position[0][0], samples[0]);
    return 0;
}
