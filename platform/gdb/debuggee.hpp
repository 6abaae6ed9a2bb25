// What the protocol asks of the node, and what it hears back. Free of SystemC.
//
// Cores are numbered from 0 in the order of their units.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/common/address.hpp"

namespace maia::gdb {

struct Breakpoint {
    unsigned core;
    Address address;

    auto operator<=>(const Breakpoint&) const = default;
};

struct Watchpoint {
    /// The values are the protocol's.
    enum class Kind : unsigned { kWrite = 2, kRead = 3, kAccess = 4 };

    Kind kind;
    unsigned core;  ///< Whose view `address` is in.
    Address address;
    uint64_t size;

    bool operator==(const Watchpoint&) const = default;
};

/// One instruction: that at `pc`, with that stack pointer. A handler that comes first runs through.
struct Step {
    unsigned core;
    Address pc;
    Address sp;
};

/// What to stop for. All cores run, whatever it says.
struct Plan {
    std::vector<Breakpoint> breakpoints;
    std::vector<Watchpoint> watchpoints;
    std::optional<Step> step;
};

struct Stop {
    enum class Reason : unsigned {
        kRequest,  ///< Ctrl-C, or a new client.
        kStep,
        kBreakpoint,
        kWatchpoint,
        kFailure,  ///< The run has failed, and can go no further.
        kStartOfHistory,
        kEndOfHistory,
    };

    Reason reason = Reason::kRequest;
    std::optional<unsigned> core{};         ///< The one that caused it, if one did.
    std::vector<Watchpoint> watchpoints{};  ///< For kWatchpoint: one access may hit several.
    bool ends_step = false;                 ///< For kWatchpoint: the step is done too.
    std::string message{};                  ///< Whole lines for the user.
};

/// What a core is doing.
enum class Activity : char { kInReset, kRunning, kAsleep, kLockedUp, kExited };

constexpr std::string_view activity_text(Activity activity) {
    switch (activity) {
        case Activity::kInReset: return "in reset";
        case Activity::kRunning: return "running";
        case Activity::kAsleep: return "asleep";
        case Activity::kLockedUp: return "locked up";
        default: return "exited";
    }
}

struct Question {
    enum class Kind : unsigned {
        kRegisters,   ///< `size` of them from number `first`. Each gives 8 bytes.
        kMemory,      ///< As many of the `size` bytes from address `first` as can be read.
        kActivities,  ///< An Activity for each core.
        kMonitor,     ///< What the command in `text` prints.
    };

    Kind kind;
    unsigned core = 0;
    uint64_t first = 0;
    uint64_t size = 0;
    std::string text{};
};

class Debuggee {
public:
    enum class Change { kDone, kImpossible, kInThePast };

    /// It changes nothing.
    virtual std::string answer(const Question& question) = 0;

    virtual Change set_register(unsigned core, unsigned number, uint64_t value) = 0;
    virtual Change set_memory(unsigned core, Address address, std::string_view bytes) = 0;

protected:
    ~Debuggee() = default;
};

}  // namespace maia::gdb
