// Places in a run, and what a process is asked to do between two of them. Free of SystemC.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "platform/gdb/debuggee.hpp"

namespace maia::gdb {

/// Where the node can stand still, in the order in which the simulator works. It is the same in
/// every replay, whatever is watched. Simulated time would not do, since cores run ahead of it.
struct Position {
    /// Counts the starts and ends of cores' turns, and the moves of the scheduler's clock.
    uint64_t tick = 0;
    uint64_t moment = 0;  ///< Within a core's turn.

    /// At one cycle of a core: its last instruction has ended, or the next is about to begin. An
    /// interrupt may be taken between the two.
    static Position after(uint64_t tick, uint64_t cycle) { return {tick, 2 * cycle + 1}; }
    static Position before(uint64_t tick, uint64_t cycle) { return {tick, 2 * cycle + 2}; }
    uint64_t cycle() const { return (moment - 1) / 2; }

    auto operator<=>(const Position&) const = default;
};

struct Errand {
    Plan plan{};
    Position until{UINT64_MAX};

    /// Not to stop for the plan, but to find the last place where going backwards would. For a
    /// step, only the turn in which the search starts is looked at closely: of any other, it finds
    /// the first instruction.
    bool searches = false;
};

struct Finding {
    Position position;
    Stop stop;
};

/// How far an errand has got. It is broken off now and then, and may be given again.
struct Account {
    Position position;
    std::optional<Finding> finding;
};

}  // namespace maia::gdb
