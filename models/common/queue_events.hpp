// What command queues and their engines report. Free of SystemC.
#pragma once

#include <maia/regs/descriptor.h>
#include <maia/regs/queue.h>

#include <cstdint>

#include "models/common/initiator.hpp"
#include "models/common/time.hpp"

namespace maia {

/// A descriptor has moved on. A chain starts before its list and completes after it. Any other
/// descriptor keeps its engine, or packets, active from its start to its completion.
struct QueueProgress {
    enum class Step {
        kFetched,
        kBlocked,  ///< Its waits could not be taken; it is said again each time that they cannot.
        kStarted,
        kCompleted,
        kFlushed,  ///< Software, or a reset, has emptied the queue.
    };

    Time time;
    const Initiator& queue;
    Step step;
    const maia_descriptor& descriptor;
};

struct QueueHalted {
    Time time;
    const Initiator& queue;
    maia_queue_error error;
    Address address;
};

/// An engine that has hung has missed a step. Firmware is yet to hear of it.
struct QueueHung {
    Time time;
    const Initiator& queue;
};

/// A chunk has taken effect at one destination. The addresses are the operands' first; a fill has
/// the source 0. A multicast's read is counted with its first destination.
struct BytesMoved {
    Time time;
    const Initiator& queue;
    Address source;
    Address destination;
    uint64_t bytes_read;
    uint64_t bytes_written;
};

}  // namespace maia
