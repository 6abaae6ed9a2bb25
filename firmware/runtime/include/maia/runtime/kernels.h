/*
 * Serves a tile's LAUNCH commands: runs one kernel at a time in user mode, in the command's
 * context.
 *
 * A kernel starts once the tile's engines have no jobs, and borrows them. Jobs that come meanwhile
 * wait for its end. Commands are served throughout, since any interrupt suspends the kernel.
 */
#ifndef MAIA_RUNTIME_KERNELS_H
#define MAIA_RUNTIME_KERNELS_H

#include <maia/runtime/service.h>

/*
 * In place of maia_service_run, for a TCP that has opened its compute engines. Its firmware must
 * leave the window of <maia/launch.h> alone. If that is not in its RAM, launches are refused.
 */
_Noreturn void maia_service_run_with_kernels(struct maia_service* service);

#endif
