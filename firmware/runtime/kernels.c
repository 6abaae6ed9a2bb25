#include <maia/hal/core_control.h>
#include <maia/hal/hart.h>
#include <maia/hal/identity.h>
#include <maia/hal/uart.h>
#include <maia/kernel.h>
#include <maia/runtime/kernels.h>
#include <maia/runtime/user_mode.h>
#include <maia/runtime/wait.h>

#define WINDOW_END (MAIA_KERNEL_BASE + MAIA_KERNEL_SIZE)
#define NS_PER_TICK (1000000000 / MAIA_TIMER_HZ)
#define ECALL_SIZE 4U

enum { ENGINES = MAIA_ENGINE_TVP + 1, A0 = 10, A1 = 11, A7 = 17 };

enum phase {
    VACANT,
    LOADING, /* the DMA engine fills the window */
    RUNNING,
    CALLING, /* the kernel is in a call, which is tried until it can end */
    ENDED,   /* its completion waits for room */
};

struct engine {
    struct maia_jobs* jobs; /* that it is borrowed from */
    struct maia_queue queue;
    maia_ticket_t pushed;
    bool wakes; /* whether each completion interrupts */
};

static struct maia_descriptor rings[ENGINES][MAIA_KERNEL_RING_ENTRIES] __attribute__((noinit));
static struct engine engines[ENGINES];

static struct maia_command commands[MAIA_QUEUE_DEPTH];
static uint32_t accepted; /* both count commands */
static uint32_t reported;

/* Of the oldest command. */
static enum phase phase;
static uint64_t deadline = MAIA_NEVER;
static struct maia_user_registers registers;
static struct maia_completion completion;

static const struct maia_command* current(void) {
    return &commands[reported % MAIA_QUEUE_DEPTH];
}

static enum maia_completion_status accept_launch(const struct maia_command* command) {
    if (command->launch.bytes < sizeof(struct maia_launch) ||
        command->launch.bytes > MAIA_KERNEL_SIZE) {
        return MAIA_COMPLETION_BAD_COMMAND;
    }
    if (accepted - reported == MAIA_QUEUE_DEPTH) {
        return MAIA_COMPLETION_QUEUE_FULL;
    }
    commands[accepted++ % MAIA_QUEUE_DEPTH] = *command;
    return MAIA_COMPLETION_DONE;
}

static void set_context(uint32_t context) {
    maia_core_set_context(maia_self(), context);
    for (unsigned number = 0; number < ENGINES; ++number) {
        maia_queue_set_context(&engines[number].queue, context);
    }
}

static void return_engines(void) {
    for (unsigned number = 0; number < ENGINES; ++number) {
        maia_queue_flush(&engines[number].queue);
    }
    set_context(0);
    for (unsigned number = 0; number < ENGINES; ++number) {
        maia_jobs_take_back(engines[number].jobs);
    }
}

static void end(struct maia_completion how) {
    if (phase != ENDED) {
        return_engines();
    }
    completion = how;
    completion.id = current()->id;
    completion.queue = how.queue != 0 ? how.queue : current()->launch.queue;
    deadline = MAIA_NEVER;
    phase = ENDED;
}

static void end_by_trap(uint64_t cause, uint64_t value) {
    end((struct maia_completion){.status = MAIA_COMPLETION_KERNEL_TRAPPED,
                                 .tag = (uint32_t)registers.pc,
                                 .address = value,
                                 .trap = (uint16_t)cause});
}

static void wake_on_completions(struct engine* engine, bool wakes) {
    if (engine->wakes != wakes) {
        engine->wakes = wakes;
        maia_queue_interrupt_when_done(&engine->queue, wakes);
    }
}

/* If the answer is no, an interrupt will say when to ask again. */
static bool has_completed(struct engine* engine, maia_ticket_t ticket) {
    const uint64_t later = ticket < engine->pushed ? engine->pushed - ticket : 0;
    if (engine->queue.pushed - engine->queue.completed > later &&
        maia_queue_pending(&engine->queue) > later) {
        wake_on_completions(engine, true);
        return maia_queue_pending(&engine->queue) <= later;
    }
    wake_on_completions(engine, false);
    return true;
}

/* The ring has room. */
static void push(struct engine* engine, const struct maia_descriptor* descriptor) {
    struct maia_descriptor* entry = maia_queue_next_entry(&engine->queue);
    *entry = *descriptor;
    entry->flags |= MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm;
    maia_queue_ring(&engine->queue);
    ++engine->pushed;
}

static bool engines_are_free(void) {
    bool free = true;
    for (unsigned number = 0; number < ENGINES; ++number) {
        free = free && maia_jobs_are_idle(engines[number].jobs);
    }
    return free;
}

/* Every byte of the window is written, so nothing of an earlier kernel is left. */
static void load(void) {
    for (unsigned number = 0; number < ENGINES; ++number) {
        struct engine* engine = &engines[number];
        maia_jobs_lend(engine->jobs);
        maia_queue_open(&engine->queue, engine->jobs->queue.handle, rings[number],
                        MAIA_KERNEL_RING_ENTRIES);
        engine->pushed = 0;
        engine->wakes = true;
        wake_on_completions(engine, false);
    }
    const uint64_t window = maia_global_address((const void*)MAIA_KERNEL_BASE);
    const uint32_t bytes = current()->launch.bytes;
    const struct maia_descriptor copy =
        maia_copy_descriptor(window, current()->launch.record, bytes);
    const struct maia_descriptor fill =
        maia_fill_descriptor(window + bytes, 0, MAIA_KERNEL_SIZE - bytes);
    push(&engines[MAIA_ENGINE_DMA], &copy);
    push(&engines[MAIA_ENGINE_DMA], &fill);
    phase = LOADING;
}

static bool is_sound(const struct maia_launch* launch) {
    uint32_t reserved = 0;
    for (unsigned i = 0; i < sizeof launch->reserved / sizeof *launch->reserved; ++i) {
        reserved |= launch->reserved[i];
    }
    return launch->version == MAIA_LAUNCH_VERSION && reserved == 0 &&
           launch->entry >= MAIA_KERNEL_CODE && launch->entry < launch->writable &&
           launch->writable <= WINDOW_END && launch->writable % 4 == 0;
}

static void start(void) {
    const struct maia_launch* launch = (const struct maia_launch*)MAIA_KERNEL_BASE;
    if (!is_sound(launch)) {
        end((struct maia_completion){.status = MAIA_COMPLETION_BAD_COMMAND});
        return;
    }
    maia_fence_i();
    registers = (struct maia_user_registers){.x[A0] = MAIA_KERNEL_BASE, .pc = launch->entry};
    maia_confine_user(MAIA_KERNEL_BASE, launch->writable, WINDOW_END);
    engines[MAIA_ENGINE_DMA].pushed = 0;
    set_context(current()->context);
    /* This drops any request that is left from the last kernel's context. */
    maia_wait_on(MAIA_IRQ_CONTEXT);
    if (launch->time_limit_ns != UINT64_MAX) {
        deadline = maia_clint_now() + launch->time_limit_ns / NS_PER_TICK + 2;
    }
    phase = RUNNING;
}

static bool is_in_window(uint64_t address, uint64_t size) {
    return address - MAIA_KERNEL_BASE <= MAIA_KERNEL_SIZE - size;
}

static bool try_exit(uint32_t code) {
    for (unsigned number = 0; number < ENGINES && code == 0; ++number) {
        if (!has_completed(&engines[number], UINT64_MAX)) {
            return false;
        }
    }
    end((struct maia_completion){
        .status = code == 0 ? MAIA_COMPLETION_DONE : MAIA_COMPLETION_KERNEL_FAILED, .tag = code});
    return true;
}

static bool try_push(struct engine* engine, const struct maia_descriptor* descriptor) {
    if (engine->pushed >= MAIA_KERNEL_RING_ENTRIES &&
        !has_completed(engine, engine->pushed + 1 - MAIA_KERNEL_RING_ENTRIES)) {
        return false;
    }
    push(engine, descriptor);
    registers.x[A0] = engine->pushed;
    return true;
}

/* Returns false if the call must wait for an engine. */
static bool try_call(void) {
    const uint64_t call = registers.x[A7];
    const uint64_t first = registers.x[A0];
    const uint64_t second = registers.x[A1];
    if (call == MAIA_CALL_EXIT) {
        return try_exit((uint32_t)first);
    }
    if (call == MAIA_CALL_PUSH && first < ENGINES &&
        is_in_window(second, sizeof(struct maia_descriptor))) {
        return try_push(&engines[first], (const struct maia_descriptor*)second);
    }
    if (call == MAIA_CALL_AWAIT && first < ENGINES) {
        return has_completed(&engines[first], second);
    }
    if (call == MAIA_CALL_PUT) {
        maia_uart_put((char)first);
    } else {
        end_by_trap(MAIA_MCAUSE_USER_CALL, call);
    }
    return true;
}

/* Runs the kernel until an interrupt is pending, or until it ends. */
static void run(void) {
    while (phase == RUNNING || phase == CALLING) {
        if (phase == RUNNING) {
            const uint64_t cause = maia_run_user(&registers);
            if (cause & MAIA_MCAUSE_INTERRUPT) {
                return;
            }
            if (cause != MAIA_MCAUSE_USER_CALL) {
                end_by_trap(cause, MAIA_CSR_READ(mtval));
                return;
            }
            phase = CALLING;
        }
        if (!try_call()) {
            maia_wfi();
            return;
        }
        if (phase == CALLING) {
            registers.pc += ECALL_SIZE;
            phase = RUNNING;
        }
    }
}

/* Ends the kernel if what has just interrupted it calls for that. */
static void supervise(uint32_t sources) {
    for (unsigned number = 0; number < ENGINES; ++number) {
        const struct maia_queue* queue = &engines[number].queue;
        struct maia_queue_fault fault;
        if (sources & 1U << (MAIA_IRQ_DMA + number) && maia_queue_halted(queue, &fault)) {
            end((struct maia_completion){.status = MAIA_COMPLETION_HALTED,
                                         .queue_error = fault.error,
                                         .queue = queue->handle,
                                         .tag = fault.tag,
                                         .address = fault.address});
            return;
        }
    }
    if (maia_clint_now() >= deadline) {
        end((struct maia_completion){.status = MAIA_COMPLETION_TIME_LIMIT,
                                     .tag = (uint32_t)registers.pc});
    }
}

/* Returns whether it has moved on to another phase. */
static bool advance(struct maia_ring* up) {
    if (phase == ENDED && maia_ring_has_room(up)) {
        maia_ring_put(up, &(union maia_ring_entry){.completion = completion});
        ++reported;
        phase = VACANT;
    } else if (phase == VACANT && accepted != reported && engines_are_free()) {
        load();
    } else if (phase == LOADING && has_completed(&engines[MAIA_ENGINE_DMA], UINT64_MAX)) {
        start();
    } else {
        return false;
    }
    return true;
}

void maia_service_run_with_kernels(struct maia_service* service) {
    extern const char __stack[];
    if ((uintptr_t)__stack <= MAIA_KERNEL_BASE &&
        MAIA_RAM_BASE + maia_self_ram_size() >= WINDOW_END) {
        service->accept_launch = accept_launch;
    }
    engines[MAIA_ENGINE_DMA].jobs = &service->jobs;
    engines[MAIA_ENGINE_TTU].jobs = service->ttu;
    engines[MAIA_ENGINE_TVP].jobs = service->tvp;
    maia_service_check_in(service);
    for (;;) {
        const bool has_kernel = phase == RUNNING || phase == CALLING;
        const uint32_t sources =
            has_kernel ? maia_work_until_events(deadline, run) : maia_wait_for_events(MAIA_NEVER);
        maia_service_acknowledge(service, sources);
        if (has_kernel && sources & 1U << MAIA_IRQ_CONTEXT) {
            /* The kernel may have ended already, by an access that the closing made a fault. */
            end((struct maia_completion){.status = MAIA_COMPLETION_HALTED,
                                         .queue_error = MAIA_QUEUE_ERROR_CLOSED});
        } else if (phase != VACANT && phase != ENDED) {
            supervise(sources);
        }
        while (maia_service_step(service)) {
        }
        while (advance(&service->parent.completions)) {
        }
    }
}
