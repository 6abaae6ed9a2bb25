/* Where exit, abort and a return from main end: at the test finisher. */
#define _POSIX_C_SOURCE 200809L

#include <maia/hal/finisher.h>
#include <maia/runtime/fail.h>
#include <signal.h>
#include <unistd.h>

/* As a shell reports a process that a signal has ended. */
#define SIGNALLED 128

void _exit(int status) {
    maia_finish((uint32_t)status);
    maia_halt();
}

/* picolibc's abort sends a signal to its own process, which is the only one. */
pid_t getpid(void) {
    return 1;
}

int kill(pid_t process, int number) {
    (void)process;
    _exit(SIGNALLED + number);
}
