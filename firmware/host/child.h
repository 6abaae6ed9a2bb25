/* The simulator as a child process that cannot outlive the application. */
#ifndef MAIA_CHILD_H
#define MAIA_CHILD_H

#include <maia/maia.h>
#include <sys/types.h>

struct maia_child {
    pid_t pid;
    int socket;
    int lifeline; /* when this closes, the kernel kills the child */
};

/* Starts ../bin/maia-vp, as seen from this library. */
enum maia_status maia_child_start(struct maia_child* child);

/* Hangs up, lets the child finish its output files, and returns its status as waitpid gives it. */
int maia_child_stop(struct maia_child* child);

#endif
