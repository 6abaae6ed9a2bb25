// What a transfer costs an HBM4 stack, computed from its shape. Free of SystemC.
// It keeps no open rows from one transfer to the next, and charges nothing for turning the bus
// round.
#pragma once

#include <cstdint>
#include <optional>

#include "models/memory/config.hpp"

namespace maia::hbm {

constexpr uint64_t kChannels = 32;
constexpr uint64_t kLanesPerChannel = 64;
constexpr uint64_t kLanes = kChannels * kLanesPerChannel;
constexpr uint64_t kPseudoChannels = 2 * kChannels;
constexpr uint64_t kBanks = 48;
constexpr uint64_t kPageBytes = 1024;

/// Consecutive blocks lie in consecutive stacks, and a stack's in consecutive pseudo-channels.
constexpr uint64_t kBlockBytes = 256;

/// Each lane moves four bits a clock.
constexpr uint64_t kBytesPerClock = kLanes * 4 / 8;

constexpr uint64_t divide_up(uint64_t amount, uint64_t unit) {
    return (amount + unit - 1) / unit;
}

/// `bytes` in `runs` of equal length, in the stack's own addresses.
struct Pattern {
    uint64_t bytes = 0;
    uint64_t runs = 1;
    std::optional<uint64_t> stride{};  ///< None: they lie anywhere.
};

struct Work {
    Time time;  ///< With the stack to itself and no refresh.
    uint64_t rows;
};

Work work_for(const HbmConfig& config, const Pattern& pattern, bool hashed);

/// Takes `length` out of every `interval`.
struct Refresh {
    Time interval;
    Time length;

    /// All-bank refresh stops the stack at the start of each interval.
    Time end_of_work_between_stops(Time start, Time work) const;

    /// Under per-bank refresh some bank is always away, so all work is slowed alike.
    Time end_of_slowed_work(Time start, Time work) const;
};

}  // namespace maia::hbm
