/* The mailbox memories: how a parent readies a processor, and how that answers. */
#ifndef MAIA_HAL_MAILBOX_H
#define MAIA_HAL_MAILBOX_H

#include <maia/mailbox.h>
#include <maia/regs/host_interface.h>

/* For the parent, before it starts the unit's processor. It keeps the crash log. */
void maia_mailbox_prepare(maia_unit_t unit, uint32_t tiles);

/* For a CCP or TCP, once. `protocol_version` is 0 for firmware that serves no commands. */
void maia_check_in(unsigned protocol_version);

/* For a CCP or TCP that cannot go on. The DCP tells the host. */
void maia_raise_alarm(enum maia_boot_error error, maia_unit_t unit);

/* For a CCP that has harvested these tiles, a bit each. The DCP tells the host. */
void maia_disown_tiles(uint32_t tiles);

#endif
