#include "child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "backend.h"

#define OPTIONS_VARIABLE "MAIA_VP_OPTIONS"
#define LIFELINE_IN_CHILD 3

enum { PROGRAM, SUBCOMMAND, FIRST_OPTION };

static char program[PATH_MAX];

/* Done at load time, as the library's name may be relative to a folder that is later left. */
__attribute__((constructor)) static void find_program(void) {
    Dl_info library;
    char path[PATH_MAX];
    if (dladdr(program, &library) != 0 && realpath(library.dli_fname, path) != NULL) {
        snprintf(program, sizeof program, "%s/bin/maia-vp", dirname(dirname(path)));
    }
}

/* Returns an errno value. The application's standard output stays its own. */
static int spawn(pid_t* pid, char** arguments, int socket, int lifeline) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE_IN_CHILD);
    posix_spawn_file_actions_addclosefrom_np(&actions, LIFELINE_IN_CHILD + 1);
    const int error = posix_spawn(pid, program, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/*
 * A busy simulator does not look at its socket, and PR_SET_PDEATHSIG would tie it to one thread of
 * ours. So it holds a pipe that signals it when the other end closes, however we come to end.
 */
static void arm_lifeline(int read_end, pid_t pid) {
    fcntl(read_end, F_SETOWN, pid);
    fcntl(read_end, F_SETSIG, SIGKILL);
    fcntl(read_end, F_SETFL, O_ASYNC);
}

static int start(struct maia_child* child, char** arguments) {
    int sockets[2];
    int lifeline[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        return errno;
    }
    int error = pipe2(lifeline, O_CLOEXEC) == 0 ? 0 : errno;
    if (error == 0) {
        error = spawn(&child->pid, arguments, sockets[1], lifeline[0]);
        if (error == 0) {
            arm_lifeline(lifeline[0], child->pid);
            child->socket = sockets[0];
            child->lifeline = lifeline[1];
        } else {
            close(lifeline[1]);
        }
        close(lifeline[0]);
    }
    if (error != 0) {
        close(sockets[0]);
    }
    close(sockets[1]);
    return error;
}

enum maia_status maia_child_start(struct maia_child* child) {
    const char* options = getenv(OPTIONS_VARIABLE);
    wordexp_t words = {.we_offs = FIRST_OPTION};
    if (wordexp(options != NULL ? options : "", &words, WRDE_DOOFFS | WRDE_NOCMD) != 0) {
        return maia_error(MAIA_ERROR_INVALID, OPTIONS_VARIABLE
                          " cannot be split into words: close its quotes, and quote "
                          "any line break and any of | & ; < > ( ) { } `");
    }
    words.we_wordv[PROGRAM] = program;
    words.we_wordv[SUBCOMMAND] = "serve";
    const int error = start(child, words.we_wordv);
    wordfree(&words);
    if (error != 0) {
        return maia_error(MAIA_ERROR_NO_DEVICE,
                          "there is no /dev/maiaN (dmesg says why, if the driver is loaded), and "
                          "no simulator: cannot start %s: %s",
                          program, strerror(error));
    }
    return MAIA_OK;
}

int maia_child_stop(struct maia_child* child) {
    /* Closing alone would not do, if the application has forked and a copy lives on. */
    shutdown(child->socket, SHUT_RDWR);
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) {
    }
    close(child->socket);
    close(child->lifeline);
    return status;
}
