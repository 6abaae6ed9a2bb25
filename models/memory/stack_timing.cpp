#include "models/memory/stack_timing.hpp"

#include <algorithm>
#include <numeric>

namespace maia::hbm {

namespace {

/// `time * numerator / denominator`, rounded up.
Time scaled(Time time, uint64_t numerator, uint64_t denominator) {
    return Time{static_cast<int64_t>(
        (static_cast<__uint128_t>(time.count()) * numerator + denominator - 1) / denominator)};
}

/// How many places in a cycle of `period` a walk with this stride visits.
uint64_t places_visited(uint64_t stride, uint64_t period) {
    return period / std::gcd(stride, period);
}

}  // namespace

Work work_for(const HbmConfig& config, const Pattern& pattern, bool hashed) {
    const uint64_t runs = std::max<uint64_t>(pattern.runs, 1);
    const uint64_t run_bytes = std::max<uint64_t>(divide_up(pattern.bytes, runs), 1);
    const uint64_t blocks_per_run = divide_up(run_bytes, kBlockBytes);
    const uint64_t blocks = runs * blocks_per_run;

    // Runs that lie close together share bursts and rows.
    uint64_t bursts = runs * divide_up(run_bytes, config.burst_size);
    uint64_t rows = blocks;
    if (runs == 1 || pattern.stride) {
        const uint64_t span = (runs - 1) * pattern.stride.value_or(0) + run_bytes;
        bursts = std::min(bursts, divide_up(std::max(span, pattern.bytes), config.burst_size));
        rows = std::min(rows, divide_up(span, kPageBytes));
    }

    // Without the hash, a stride may keep to a few of the pseudo-channels and banks.
    const uint64_t channels_wanted = std::min(blocks, kPseudoChannels);
    uint64_t channels = channels_wanted;
    uint64_t banks = kBanks;
    if (!hashed && runs > 1 && pattern.stride) {
        constexpr uint64_t kRowOfPages = kPageBytes * kPseudoChannels;
        const uint64_t stride = *pattern.stride;
        channels = std::min(channels,
                            places_visited(stride, kBlockBytes * kPseudoChannels) * blocks_per_run);
        banks = std::min(banks, places_visited(stride, kRowOfPages * kBanks));
    }

    const Time per_row = std::max(config.row_interval, scaled(config.row_cycle_time, 1, banks));
    const Time spread_out = std::max(config.stack.bandwidth.time_for(bursts * config.burst_size),
                                     scaled(per_row, rows, kPseudoChannels));
    return {scaled(spread_out, channels_wanted, channels), rows};
}

Time Refresh::end_of_work_between_stops(Time start, Time work) const {
    const Time usable = interval - length;
    const Time all_work = std::max(start % interval - length, Time{}) + work;
    const int64_t stops = (all_work + usable - Time{1}) / usable;
    return start - start % interval + stops * length + all_work;
}

Time Refresh::end_of_slowed_work(Time start, Time work) const {
    return start + scaled(work, interval.count(), (interval - length).count());
}

}  // namespace maia::hbm
