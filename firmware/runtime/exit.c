/* Where exit, abort and a return from main end: at the test finisher. */
#include <maia/hal/finisher.h>
#include <maia/runtime/fail.h>
#include <unistd.h>

void _exit(int status) {
    maia_finish((uint32_t)status);
    maia_halt();
}
