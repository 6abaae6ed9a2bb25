/* A very small kernel: machine-mode tasks, taken in turn and preempted by the timer. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stdint.h>

/* At most four, before kernel_run. A task ends by returning. */
void task_create(void (*function)(void));

_Noreturn void kernel_run(void);

/* Lets the others run, for at least that long. */
void task_sleep_us(uint32_t microseconds);

/* How often the timer has taken the processor from a task. */
unsigned kernel_preemptions(void);

#endif
