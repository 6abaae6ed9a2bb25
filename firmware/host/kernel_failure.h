/* Puts the end of a kernel that has failed into words, for every backend. */
#ifndef MAIA_KERNEL_FAILURE_H
#define MAIA_KERNEL_FAILURE_H

#include <inttypes.h>
#include <maia/command.h>
#include <maia/launch.h>
#include <maia/regs/queue.h>
#include <stdio.h>

/* For an mcause. The trap's value follows these words. */
static inline const char* maia_trap_text(unsigned trap) {
    switch (trap) {
        case 1: return "jumped outside its code, to";
        case 2: return "met the illegal instruction";
        case 3: return "met a breakpoint, with the value";
        case 4:
        case 6: return "made a misaligned atomic access to";
        case 5: return "could not load from";
        case 7: return "could not store to";
        case 8: return "called firmware with an operand that is not valid, in call";
        default: return "took an unknown trap, with the value";
    }
}

/*
 * `completion` is that of a LAUNCH on `tile`, with `queue` as firmware wrote it. Returns false, and
 * writes nothing, for a status that any other job may have too.
 */
static inline bool maia_describe_kernel_failure(char* text, size_t size, maia_unit_t tile,
                                                const struct maia_completion* completion) {
    const unsigned engine = maia_handle_number(completion->queue);
    const uint32_t tag = completion->tag;
    char what[200];
    if (completion->status == MAIA_COMPLETION_KERNEL_TRAPPED) {
        snprintf(what, sizeof what, "%s 0x%" PRIx64 " at pc 0x%x", maia_trap_text(completion->trap),
                 completion->address, tag);
    } else if (completion->status == MAIA_COMPLETION_KERNEL_FAILED) {
        snprintf(what, sizeof what, "ended with the code %d", (int)tag);
    } else if (completion->status == MAIA_COMPLETION_TIME_LIMIT) {
        snprintf(what, sizeof what, "ran past its time limit, at pc 0x%x", tag);
    } else if (completion->status != MAIA_COMPLETION_HALTED) {
        return false;
    } else if (engine == MAIA_KERNEL_QUEUE) {
        snprintf(what, sizeof what, "was ended: %s",
                 maia_queue_error_text(completion->queue_error));
    } else {
        snprintf(what, sizeof what,
                 "halted its %s at the descriptor tagged %u: %s (address 0x%" PRIx64 ")",
                 engine == MAIA_ENGINE_DMA   ? "DMA"
                 : engine == MAIA_ENGINE_TTU ? "TTU"
                                             : "TVP",
                 tag, maia_queue_error_text(completion->queue_error), completion->address);
    }
    snprintf(text, size, "the kernel on xpu%u.cluster%u.tile%u %s", maia_unit_xpu(tile),
             maia_unit_cluster(tile), maia_unit_tile(tile), what);
    return true;
}

#endif
