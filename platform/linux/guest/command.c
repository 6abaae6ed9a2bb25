#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#define STREAMS 3

struct command {
    struct link* link;
    pid_t pid;
    int streams[STREAMS]; /* our ends of its standard ones, or -1 */
    size_t input_written; /* of the mail */
};

static void resize(int terminal, struct guest_window window) {
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){window.rows, window.columns, 0, 0});
}

static void make_pipes(int* ours, int* theirs) {
    for (int stream = 0; stream < STREAMS; ++stream) {
        int ends[2];
        must(pipe2(ends, O_CLOEXEC), "pipe");
        fcntl(ends[0], F_SETPIPE_SZ, GUEST_BOX_CAPACITY);
        ours[stream] = ends[stream == STDIN_FILENO];
        theirs[stream] = ends[stream != STDIN_FILENO];
    }
}

static void make_terminal(int* ours, int* theirs, struct guest_window window) {
    must(openpty(&ours[STDOUT_FILENO], &theirs[STDIN_FILENO], NULL, NULL, NULL), "openpty");
    fcntl(ours[STDOUT_FILENO], F_SETFD, FD_CLOEXEC);
    ours[STDIN_FILENO] = fcntl(ours[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
    resize(ours[STDIN_FILENO], window);
    setenv("TERM", "xterm", 1);
}

static _Noreturn void execute(char** words, const int* streams, bool has_terminal) {
    if (has_terminal) {
        login_tty(streams[STDIN_FILENO]);
    } else {
        setsid();
        for (int stream = 0; stream < STREAMS; ++stream) {
            dup2(streams[stream], stream);
        }
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(words[0], words);
    const int error = errno;
    fprintf(stderr, "maia-vp: error: the guest cannot run '%s': %s\n", words[0], strerror(error));
    _exit(error == ENOENT ? 127 : 126);
}

static void start(struct command* command, char** words, const struct guest_settings* settings) {
    int theirs[STREAMS] = {-1, -1, -1};
    if (settings->has_terminal) {
        make_terminal(command->streams, theirs, settings->window);
    } else {
        make_pipes(command->streams, theirs);
    }
    command->pid = (pid_t)must(fork(), "fork");
    if (command->pid == 0) {
        execute(words, theirs, settings->has_terminal);
    }
    for (int stream = 0; stream < STREAMS; ++stream) {
        close(theirs[stream]);
        fcntl(command->streams[stream], F_SETFL, O_NONBLOCK);
    }
}

static void close_stream(struct command* command, int stream) {
    close(command->streams[stream]);
    command->streams[stream] = -1;
}

/* Returns whether there was any. */
static bool pass_output(struct command* command, int stream) {
    const ssize_t size =
        read(command->streams[stream], command->link->mailbox->up.data, GUEST_BOX_CAPACITY);
    if (size > 0) {
        link_call(command->link, stream == STDOUT_FILENO ? GUEST_STDOUT : GUEST_STDERR, size);
    } else if (size == 0 || errno != EAGAIN) {
        close_stream(command, stream);
    }
    return size > 0;
}

/* Once the command has closed its input, the mail is kept, so that no more is sent. */
static void pass_input(struct command* command) {
    const struct guest_box* box = &command->link->mailbox->down;
    const int input = command->streams[STDIN_FILENO];
    if (box->message == GUEST_RESIZE) {
        struct guest_window window;
        memcpy(&window, box->data, sizeof window);
        resize(input, window);
        link_finish_mail(command->link);
        return;
    }
    const ssize_t size =
        write(input, box->data + command->input_written, box->size - command->input_written);
    if (box->size == 0 || (size < 0 && errno != EAGAIN)) {
        close_stream(command, STDIN_FILENO);
        return;
    }
    command->input_written += size > 0 ? size : 0;
    if (command->input_written == box->size) {
        command->input_written = 0;
        link_finish_mail(command->link);
    }
}

static int open_fault_socket(void) {
    const int faults = (int)must(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket");
    const struct sockaddr_un address = {AF_UNIX, GUEST_INJECT_SOCKET};
    must(bind(faults, (const struct sockaddr*)&address, sizeof address), GUEST_INJECT_SOCKET);
    chmod(GUEST_INJECT_SOCKET, DEFFILEMODE);
    return faults;
}

static void pass_fault(struct link* link, int faults) {
    struct guest_box* box = &link->mailbox->up;
    struct sockaddr_un sender;
    socklen_t length = sizeof sender;
    const ssize_t size =
        recvfrom(faults, box->data, sizeof box->data, 0, (struct sockaddr*)&sender, &length);
    link_call(link, GUEST_INJECT, must(size, GUEST_INJECT_SOCKET));
    sendto(faults, box->data, box->size, MSG_DONTWAIT, (struct sockaddr*)&sender, length);
}

static int watch_children(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return (int)must(signalfd(-1, &signals, SFD_CLOEXEC), "signalfd");
}

/* Reaps orphans too. Returns the command's status, or -1 while it runs. */
static int reap(const struct command* command, int children) {
    struct signalfd_siginfo unwanted;
    must(read(children, &unwanted, sizeof unwanted), "signalfd");
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == command->pid) {
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        }
    }
    return -1;
}

int run_command(struct link* link, char** words, const struct guest_settings* settings) {
    enum { LINE = STREAMS, FAULTS, CHILDREN, WATCHES };
    const int faults = open_fault_socket();
    const int children = watch_children();
    struct command command = {link, 0, {-1, -1, -1}, 0};
    start(&command, words, settings);

    int status = -1;
    while (status < 0) {
        struct pollfd watches[WATCHES] = {
            [STDIN_FILENO] = {link->has_mail ? command.streams[STDIN_FILENO] : -1, POLLOUT},
            [STDOUT_FILENO] = {command.streams[STDOUT_FILENO], POLLIN},
            [STDERR_FILENO] = {command.streams[STDERR_FILENO], POLLIN},
            [LINE] = {link->line, POLLIN},
            [FAULTS] = {faults, POLLIN},
            [CHILDREN] = {children, POLLIN},
        };
        poll(watches, WATCHES, -1);
        /* First, since any call may take the bell that has been seen. */
        if (watches[LINE].revents != 0) {
            link_listen(link);
        }
        if (watches[STDIN_FILENO].revents != 0) {
            pass_input(&command);
        }
        for (int stream = STDOUT_FILENO; stream < STREAMS; ++stream) {
            if (watches[stream].revents != 0) {
                pass_output(&command, stream);
            }
        }
        if (watches[FAULTS].revents != 0) {
            pass_fault(link, faults);
        }
        if (watches[CHILDREN].revents != 0) {
            status = reap(&command, children);
        }
    }
    /* What it left in the background could keep the streams busy for ever. */
    kill(-1, SIGKILL);
    while (pass_output(&command, STDOUT_FILENO) || pass_output(&command, STDERR_FILENO)) {
    }
    return status;
}
