#include "kernel.h"

#include <maia/hal/clint.h>
#include <maia/hal/hart.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>

#define MAX_TASKS 4U
#define STACK_BYTES 4096U
#define SLICE_US 50U

#define MCAUSE_ECALL 11U
#define ECALL_LENGTH 4U

/* As start.S saves it. x0 needs no room, so the program counter has its place. */
struct frame {
    uint64_t pc;
    uint64_t ra;
    uint64_t other_x[30];
    uint64_t f[32];
    uint64_t fcsr;
    uint64_t padding;
};

struct task {
    _Alignas(16) uint8_t stack[STACK_BYTES];
    struct frame* frame;
    uint64_t wake_at;
};

_Noreturn void kernel_resume(struct frame* frame);
struct frame* kernel_trap(struct frame* frame);

static struct task tasks[MAX_TASKS];
static unsigned task_count;
static unsigned current;
static volatile unsigned preemptions;

static void sleep_until(uint64_t tick) {
    /* Preemption between these two would only start the sleep early. */
    tasks[current].wake_at = tick;
    __asm__ volatile("ecall" ::: "memory");
}

static void end_task(void) {
    sleep_until(MAIA_NEVER);
}

void task_sleep_us(uint32_t microseconds) {
    sleep_until(maia_clint_after_us(microseconds));
}

void task_create(void (*function)(void)) {
    struct task* task = &tasks[task_count++];
    task->frame = (struct frame*)(task->stack + STACK_BYTES) - 1;
    task->frame->pc = (uintptr_t)function;
    task->frame->ra = (uintptr_t)end_task;
}

unsigned kernel_preemptions(void) {
    return preemptions;
}

/* The next task that is due, with the timer set for the end of its slice. Sleeps until one is. */
static struct frame* schedule(void) {
    for (;;) {
        uint64_t earliest = MAIA_NEVER;
        for (unsigned tried = 0; tried < task_count; ++tried) {
            current = (current + 1) % task_count;
            if (tasks[current].wake_at <= maia_clint_now()) {
                maia_clint_set_alarm(maia_clint_after_us(SLICE_US));
                return tasks[current].frame;
            }
            if (tasks[current].wake_at < earliest) {
                earliest = tasks[current].wake_at;
            }
        }
        maia_clint_set_alarm(earliest);
        maia_wfi();
    }
}

struct frame* kernel_trap(struct frame* frame) {
    const uint64_t cause = MAIA_CSR_READ(mcause);
    if (cause == MAIA_MCAUSE_TIMER) {
        ++preemptions;
    } else if (cause == MCAUSE_ECALL) {
        frame->pc += ECALL_LENGTH;
    } else {
        maia_host_report_error(MAIA_BOOT_ERROR_CRASH, maia_self());
        tasks[current].wake_at = MAIA_NEVER;
    }
    tasks[current].frame = frame;
    return schedule();
}

void kernel_run(void) {
    MAIA_CSR_WRITE(mie, MAIA_MIE_MTIE);
    MAIA_CSR_SET(mstatus, MAIA_MSTATUS_MPP_MACHINE | MAIA_MSTATUS_MPIE);
    kernel_resume(schedule());
}
