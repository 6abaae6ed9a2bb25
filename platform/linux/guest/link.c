#include "link.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

long must(long result, const char* what) {
    if (result < 0) {
        warn("%s", what);
        tcdrain(STDERR_FILENO);
        _exit(1);
    }
    return result;
}

struct link link_open(void) {
    const int memory = (int)must(open("/dev/mem", O_RDWR | O_CLOEXEC), "/dev/mem (CONFIG_DEVMEM)");
    void* mailbox = mmap(NULL, GUEST_MAILBOX_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory,
                         GUEST_MAILBOX_ADDRESS);
    must(mailbox == MAP_FAILED ? -1 : 0, "mapping the mailbox");
    const int line = (int)must(open("/dev/ttyS1", O_RDWR | O_NOCTTY | O_CLOEXEC), "/dev/ttyS1");
    struct termios modes;
    must(tcgetattr(line, &modes), "/dev/ttyS1");
    cfmakeraw(&modes);
    cfsetspeed(&modes, B115200);
    must(tcsetattr(line, TCSANOW, &modes), "/dev/ttyS1");
    return (struct link){mailbox, line, false};
}

static void ring(const struct link* link, char bell) {
    must(write(link->line, &bell, 1), "ringing");
}

enum guest_bell link_listen(struct link* link) {
    char bell;
    must(read(link->line, &bell, 1) - 1, "listening");
    link->has_mail = link->has_mail || bell == GUEST_BELL_DOWN;
    return (enum guest_bell)bell;
}

void link_call(struct link* link, enum guest_message message, size_t size) {
    link->mailbox->up.message = message;
    link->mailbox->up.size = size;
    ring(link, GUEST_BELL_UP);
    while (link_listen(link) != GUEST_BELL_UP) {
    }
}

void link_call_with_text(struct link* link, enum guest_message message, const char* text) {
    link_call(link, message, snprintf(link->mailbox->up.data, GUEST_BOX_CAPACITY, "%s", text));
}

void link_finish_mail(struct link* link) {
    link->has_mail = false;
    ring(link, GUEST_BELL_DOWN);
}
