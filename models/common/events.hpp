// The events that more than one kind of block emits. A block's own are in its header.
// Views and pointers in an event are valid only while it is being delivered.
#pragma once

#include <cstdint>
#include <string_view>

#include "models/common/initiator.hpp"
#include "models/common/time.hpp"

namespace maia {

/// A core has printed, through its UART, HTIF or semihosting.
struct ConsoleOutput {
    Time time;
    Unit core;
    std::string_view text;
};

/// A core has ended the run, through its finisher, HTIF or semihosting. Code 0 is success.
struct GuestExit {
    Time time;
    Unit core;
    uint64_t code;
};

/// Software has misused the hardware. It has had a bus error, and may well handle it.
struct GuestError {
    Time time;
    const Initiator* initiator;  ///< Null for an initiator that is not one of ours.
    std::string_view what;       ///< "wrote xpu1.mem2.stack0.CONTROL before training finished"
    std::string_view note;       ///< What to do instead; may be empty.
};

/// The simulation cannot go on, for a reason that no hardware would have.
struct SimulatorLimit {
    std::string_view what;
};

}  // namespace maia
