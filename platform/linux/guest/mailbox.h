/*
 * How maia-vp and the guest's init talk. It is private to the two, which are built together.
 *
 * Messages lie in a piece of the guest's RAM that its kernel leaves alone, and a serial line says
 * whose turn it is. So a kernel needs no driver for this but the 8250's, and no XPU is involved.
 *
 * Each direction has one box. The sender fills it and rings that box's bell, a byte on the line.
 * The receiver rings the same bell once it has finished with the box, having put any answer there.
 */
#ifndef MAIA_GUEST_MAILBOX_H
#define MAIA_GUEST_MAILBOX_H

#include <stdint.h>

#define GUEST_MAILBOX_ADDRESS 0x800000U
#define GUEST_MAILBOX_SIZE 0x100000U
#define GUEST_BOX_CAPACITY 0x40000U

/* In the first two, each word ends with a NUL. */
#define GUEST_COMMAND_FILE "/etc/maia-vp/command"
#define GUEST_TAKE_FILE "/etc/maia-vp/take"
#define GUEST_MODULE_FILE "/lib/modules/maia.ko"
#define GUEST_WORK_FOLDER "/work"

/* Where maia-inject finds init. */
#define GUEST_INJECT_SOCKET "/run/maia-inject"

enum guest_bell { GUEST_BELL_UP = 'u', GUEST_BELL_DOWN = 'd' };

enum guest_message {
    /* Up, from the guest. */
    GUEST_STARTED,     /* -> struct guest_settings */
    GUEST_DEBUG,       /* a line "NAME ADDRESS" for each section of the module */
    GUEST_STDOUT,      /* bytes */
    GUEST_STDERR,      /* bytes */
    GUEST_INJECT,      /* words that each end with a NUL -> what is wrong with them, if anything */
    GUEST_FILE_DATA,   /* more of the next file to take */
    GUEST_FILE_END,    /* why it could not be read, if so */
    GUEST_EXIT,        /* a byte: the command's status */
    GUEST_LOAD_FAILED, /* why the module did not load */

    /* Down, to it. */
    GUEST_STDIN,  /* bytes; none at the end */
    GUEST_RESIZE, /* struct guest_window */
};

struct guest_window {
    uint16_t rows;
    uint16_t columns;
};

struct guest_settings {
    uint8_t has_terminal;
    uint8_t has_debugger;
    struct guest_window window;
};

struct guest_box {
    uint32_t message;
    uint32_t size;
    char data[GUEST_BOX_CAPACITY];
};

struct guest_mailbox {
    struct guest_box up;
    struct guest_box down;
};

#endif
