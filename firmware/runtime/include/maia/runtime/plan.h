/* Turns a collective into the descriptors that one lane of one rank runs. */
#ifndef MAIA_RUNTIME_PLAN_H
#define MAIA_RUNTIME_PLAN_H

#include <maia/collective.h>
#include <maia/descriptor.h>

#define MAIA_PLAN_LENGTH 20U

struct maia_plan {
    struct maia_descriptor list[MAIA_PLAN_LENGTH];
    uint32_t length;
};

/*
 * Plans for this processor's XPU. The list must run on a cluster or device DMA, beside the other
 * lane's, and all ranks must run their collectives in the same order. It uses
 * MAIA_COLLECTIVE_SEMAPHORES of each device's, from number `semaphores`. False if it is not valid.
 */
bool maia_plan_collective(struct maia_plan* plan, const struct maia_collective* collective,
                          unsigned lane, unsigned semaphores);

#endif
