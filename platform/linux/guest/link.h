/* The guest's end of the mailbox. */
#ifndef MAIA_GUEST_LINK_H
#define MAIA_GUEST_LINK_H

#include <stdbool.h>
#include <stddef.h>

#include "mailbox.h"

struct link {
    struct guest_mailbox* mailbox;
    int line;
    bool has_mail; /* the box that comes down is ours */
};

/* Returns `result` unless it is negative. Then init exits, and the kernel panics. */
long must(long result, const char* what);

struct link link_open(void);

/* Sends the first `size` bytes that are in the box already, and waits for the answer. */
void link_call(struct link* link, enum guest_message message, size_t size);
void link_call_with_text(struct link* link, enum guest_message message, const char* text);

/* Waits for a bell, and returns which it was. */
enum guest_bell link_listen(struct link* link);

void link_finish_mail(struct link* link);

#endif
