/* What the stock firmware does about hung engines and dead tiles. */
#ifndef MAIA_RUNTIME_RECOVERY_H
#define MAIA_RUNTIME_RECOVERY_H

#include <maia/hal/queue.h>
#include <maia/report.h>

/*
 * If the engine has hung, resets it and reports that. If that does not help, it has the XPU reset,
 * and does not return.
 */
void maia_revive_if_hung(const struct maia_queue* queue);

/* For a CCP: cuts one of its tiles off until the XPU is next reset, and reports that. */
void maia_harvest_tile(maia_unit_t tile, enum maia_tile_death how);

/*
 * A tile may die between any check and the next access. This calls `work`, and abandons it at a
 * load or store that fails for that reason: then it returns false. It does not nest.
 */
bool maia_try_with_tiles(void (*work)(void* argument), void* argument);

#endif
