// A component's own stream of random numbers. Free of SystemC.
#pragma once

#include <cstdint>
#include <string_view>

#include "models/common/options.hpp"
#include "models/common/state.hpp"

namespace maia {

/// SplitMix64, started from the run's seed and the component's path. It is the same on every host,
/// which the standard library's distributions are not.
class Random {
public:
    explicit Random(std::string_view path) : position_(options().seed) {
        for (const char letter : path) {
            position_ = next() ^ static_cast<uint8_t>(letter);
        }
    }

    uint64_t next() {
        uint64_t mixed = position_ += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    /// From 0 to `bound` - 1.
    uint64_t below(uint64_t bound) {
        return static_cast<uint64_t>(__uint128_t{next()} * bound >> 64);
    }

    void declare_state(State& state) { state.field("position", position_); }

private:
    uint64_t position_;
};

}  // namespace maia
