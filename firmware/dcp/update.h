/* Updates the firmware in the flash, a step at a time, between the DCP's other work. */
#ifndef MAIA_DCP_UPDATE_H
#define MAIA_DCP_UPDATE_H

#include <maia/runtime/service.h>

/* Makes the service take UPDATE commands. */
void open_updates(struct maia_service* service);

/* Call it after every event. It never waits for an erase, a program or the crypto block. */
void step_update(struct maia_service* service);

#endif
