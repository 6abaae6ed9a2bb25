// Probe events for when the simulator itself stands still. Free of SystemC.
#pragma once

#include <poll.h>

#include <span>

namespace maia {

/// The simulator is about to block until one of these is ready. A listener may do the waiting, and
/// serve somebody else meanwhile.
struct AwaitingInput {
    std::span<const pollfd> inputs;

    /// The caller goes back to simulating if the listener returns before any is ready.
    bool may_end_early = false;
};

/// A debugger has begun, or has ceased, to hold the run for as long as its user likes.
struct RunHeld {
    bool is_held;
};

}  // namespace maia
