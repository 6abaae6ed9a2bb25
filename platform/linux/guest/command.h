/* Runs the user's command, and joins it to the streams of maia-vp. */
#ifndef MAIA_GUEST_COMMAND_H
#define MAIA_GUEST_COMMAND_H

#include "link.h"

/* Passes on faults from maia-inject meanwhile. Returns the status, as a shell would give it. */
int run_command(struct link* link, char** words, const struct guest_settings* settings);

#endif
