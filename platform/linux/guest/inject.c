/* maia-inject: asks the simulator for a fault, from inside the guest. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "mailbox.h"

#define STATUS_BAD_INPUT 2
#define LONGEST_MESSAGE 4096

static const char usage[] =
    "usage: maia-inject kind=KIND in=BLOCK [KEY=VALUE...]\n"
    "\n"
    "Makes the simulated hardware fail. The keys are those of an entry of faults.inject.\n"
    "\n"
    "  maia-inject kind=hung_core in=xpu0.dcp\n"
    "  maia-inject kind=pcie_link_loss in=xpu1.io0.pcie duration=50ms\n";

int main(int argc, char** argv) {
    if (argc == 1 || strcmp(argv[1], "--help") == 0) {
        fputs(usage, argc == 1 ? stderr : stdout);
        return argc == 1 ? STATUS_BAD_INPUT : 0;
    }
    char message[LONGEST_MESSAGE];
    size_t size = 0;
    for (char** word = argv + 1; *word != NULL; ++word) {
        const size_t length = strlen(*word) + 1;
        if (length > sizeof message - size) {
            errx(STATUS_BAD_INPUT, "error: a fault has at most %zu characters", sizeof message);
        }
        memcpy(message + size, *word, length);
        size += length;
    }

    /* Bound without a name, the socket gets one from the kernel for init to answer to. */
    const struct sockaddr_un init = {AF_UNIX, GUEST_INJECT_SOCKET};
    const int line = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (bind(line, (const struct sockaddr*)&init, sizeof init.sun_family) != 0 ||
        connect(line, (const struct sockaddr*)&init, sizeof init) != 0 ||
        send(line, message, size, 0) < 0) {
        err(1, "error: cannot reach the simulator");
    }
    const ssize_t objection = recv(line, message, sizeof message, 0);
    if (objection < 0) {
        err(1, "error: the simulator does not answer");
    }
    if (objection > 0) {
        fprintf(stderr, "%.*s\n", (int)objection, message);
        return STATUS_BAD_INPUT;
    }
    return 0;
}
