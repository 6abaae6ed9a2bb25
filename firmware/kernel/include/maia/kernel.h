/*
 * For kernels: programs that libmaia launches on tiles, where they run in user mode.
 *
 * A kernel may load from and store to what its application has allocated in its own cluster's SRAMs
 * and HBM region, and has its tile's three engines to itself. Engines cannot reach its variables.
 * Whatever goes wrong, a halted engine included, ends the kernel and fails its job.
 */
#ifndef MAIA_KERNEL_H
#define MAIA_KERNEL_H

#include <maia/compute.h>
#include <maia/launch.h>

/* How many descriptors an engine may have outstanding before maia_push sleeps. */
#define MAIA_KERNEL_RING_ENTRIES 32U

/* The Nth descriptor that a kernel pushes to an engine has the ticket N. 0 is always complete. */
typedef uint64_t maia_ticket_t;

/*
 * Every kernel defines this. A result of 0 ends its job once all that it has pushed is complete.
 * Any other fails the job at once.
 */
int maia_kernel(const struct maia_launch* launch);

/* Queues a copy of the descriptor, which lies in the kernel's own RAM. */
maia_ticket_t maia_push(enum maia_engine engine, const struct maia_descriptor* descriptor);

/* Sleeps until that descriptor is complete, and so all that the engine was given before it. */
void maia_await(enum maia_engine engine, maia_ticket_t ticket);

/* Sleeps until the engine is idle. */
void maia_drain(enum maia_engine engine);

/*
 * Sleeps until the engine, after its earlier work, has taken `amount` from a semaphore of this
 * tile, cluster or device.
 */
void maia_take(enum maia_engine engine, maia_handle_t semaphore, uint32_t amount);

/* Signals any semaphore of the application's, after the kernel's earlier stores. */
void maia_signal(maia_handle_t semaphore, uint32_t amount);

/* The time since power-on, in steps of 100 ns. */
uint64_t maia_time_ns(void);

#endif
