/* A kernel's calls of firmware, and picolibc's streams and exit on top of them. */
#define _POSIX_C_SOURCE 200809L

#include <maia/hal/hart.h>
#include <maia/hal/sync.h>
#include <maia/kernel.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* As a shell reports a process that a signal has ended. */
#define SIGNALLED 128

static uint64_t call(enum maia_kernel_call number, uint64_t first, uint64_t second) {
    register uint64_t a0 __asm__("a0") = first;
    register uint64_t a1 __asm__("a1") = second;
    register uint64_t a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
    return a0;
}

maia_ticket_t maia_push(enum maia_engine engine, const struct maia_descriptor* descriptor) {
    return call(MAIA_CALL_PUSH, engine, (uintptr_t)descriptor);
}

void maia_await(enum maia_engine engine, maia_ticket_t ticket) {
    call(MAIA_CALL_AWAIT, engine, ticket);
}

void maia_drain(enum maia_engine engine) {
    maia_await(engine, UINT64_MAX);
}

void maia_take(enum maia_engine engine, maia_handle_t semaphore, uint32_t amount) {
    struct maia_descriptor wait = maia_nop_descriptor();
    maia_add_semaphore(wait.waits, semaphore, amount);
    maia_await(engine, maia_push(engine, &wait));
}

void maia_signal(maia_handle_t semaphore, uint32_t amount) {
    maia_write32(maia_semaphore_signal_address(semaphore), amount);
}

uint64_t maia_time_ns(void) {
    return MAIA_CSR_READ(time) * (1000000000 / MAIA_TIMER_HZ);
}

static int put(char byte, FILE* stream) {
    (void)stream;
    call(MAIA_CALL_PUT, (unsigned char)byte, 0);
    return (unsigned char)byte;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);

FILE* const stdin = &console;
FILE* const stdout = &console;
FILE* const stderr = &console;

void _exit(int status) {
    call(MAIA_CALL_EXIT, (uint32_t)status, 0);
    __builtin_unreachable();
}

/* picolibc's abort sends a signal to its own process, which is the only one. */
pid_t getpid(void) {
    return 1;
}

int kill(pid_t process, int number) {
    (void)process;
    _exit(SIGNALLED + number);
}
