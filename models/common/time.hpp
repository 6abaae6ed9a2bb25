// Simulated time and the rates that turn work into time. Free of SystemC.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace maia {

using namespace std::chrono_literals;

/// A span of simulated time, or a moment counted from power-on.
using Time = std::chrono::duration<int64_t, std::pico>;

constexpr Time kNever = Time::max();

/// `start + span`, or kNever where that would overflow. Neither may be negative.
constexpr Time saturating_add(Time start, Time span) {
    return span > kNever - start ? kNever : start + span;
}

/// The time that `amount` takes at `per_second`, rounded up so that no rate is ever exceeded.
constexpr Time time_at_rate(uint64_t amount, uint64_t per_second) {
    // Nearly all amounts are small, and a narrow division is several times as fast.
    if (amount < uint64_t{1} << 23 && per_second < uint64_t{1} << 63) {
        return Time{static_cast<int64_t>((amount * std::pico::den + per_second - 1) / per_second)};
    }
    const auto picoseconds = (__uint128_t{amount} * std::pico::den + per_second - 1) / per_second;
    return picoseconds < __uint128_t{INT64_MAX} ? Time{static_cast<int64_t>(picoseconds)} : kNever;
}

struct Frequency {
    uint64_t hertz = 0;

    constexpr Time cycles(uint64_t count) const { return time_at_rate(count, hertz); }
};

struct Bandwidth {
    uint64_t bytes_per_second = 0;

    constexpr Time time_for(uint64_t bytes) const { return time_at_rate(bytes, bytes_per_second); }
};

/// For people: "4.21 us", in the largest unit that leaves a whole part.
std::string format_time(Time time);

}  // namespace maia
