/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What firmware tells the host about a fault that it has met. docs/protocols.md gives the rules. */
#ifndef MAIA_REPORT_H
#define MAIA_REPORT_H

#include <stdint.h>

/* What firmware saw. The comments give the meaning of `detail`. */
enum maia_fault {
    MAIA_FAULT_CORRECTED_ERROR = 1,     /* the global address */
    MAIA_FAULT_UNCORRECTABLE_ERROR = 2, /* the global address */
    MAIA_FAULT_BAD_LANE = 3,            /* the stack times 2^32, plus the lane */
    MAIA_FAULT_FAILED_TRAINING = 4,     /* the stack, or MAIA_DETAIL_DIE_LINK */
    MAIA_FAULT_OVERHEATING = 5,         /* the stack times 2^32, plus degrees Celsius */
    MAIA_FAULT_DEAD_TILE = 6,           /* an enum maia_tile_death */
    MAIA_FAULT_HUNG_ENGINE = 7,         /* the tag of its descriptor */
    MAIA_FAULT_LINK_DOWN = 8,           /* the port */
    MAIA_FAULT_PACKET_LOSS = 9,         /* packets sent again so far */
    MAIA_FAULT_PACKET_CORRUPTION = 10,  /* packets dropped so far */
    MAIA_FAULT_PACKET_REORDERING = 11,  /* packets overtaken on their own link so far */
    MAIA_FAULT_WRONG_KEY = 12,          /* the XPU that sent it */
    MAIA_FAULT_UNREACHABLE = 13,        /* the XPU that does not answer */
    MAIA_FAULT_BAD_IMAGE = 14, /* the flash slot times 2^32, plus an enum maia_boot_error */
};

#define MAIA_DETAIL_DIE_LINK 0xffffffffULL

enum maia_tile_death {
    MAIA_TILE_FUSED_OUT = 0,
    MAIA_TILE_NEVER_STARTED = 1,
    MAIA_TILE_STOPPED_ANSWERING = 2,
};

/* What firmware, or the hardware under its direction, did about it. */
enum maia_remedy {
    MAIA_REMEDY_NONE = 0,
    MAIA_REMEDY_SCRUBBED = 1,
    MAIA_REMEDY_RETIRED = 2,
    MAIA_REMEDY_REPAIRED = 3,
    MAIA_REMEDY_RETRIED = 4,
    MAIA_REMEDY_THROTTLED = 5,
    MAIA_REMEDY_SHUT_DOWN = 6,
    MAIA_REMEDY_HARVESTED = 7,
    MAIA_REMEDY_RESET_ENGINE = 8,
    MAIA_REMEDY_RESET_XPU = 9,
    MAIA_REMEDY_REROUTED = 10,
    MAIA_REMEDY_RECOVERED = 11, /* the fault has passed */
    MAIA_REMEDY_FELL_BACK = 12,
};

struct maia_report {
    uint16_t fault;
    uint16_t remedy;
    uint32_t unit;
    uint64_t detail;
};

#endif
