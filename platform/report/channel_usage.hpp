// Adds up how much each link and memory has been used.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "models/common/channel.hpp"

namespace maia {

class ChannelUsage {
public:
    struct Total {
        uint64_t bytes = 0;
        Time busy{};
        Bandwidth peak;

        void declare_state(State& state) {
            state.field("bytes", bytes);
            state.field("busy", busy);
            state.field("peak", peak.bytes_per_second);
        }
    };

    ChannelUsage() = default;
    ChannelUsage(const ChannelUsage&) = delete;
    ChannelUsage& operator=(const ChannelUsage&) = delete;

    void add(const ChannelUsed& use) {
        const size_t number = use.channel.number();
        if (number >= by_number_.size() || by_number_[number] == nullptr) {
            by_number_.resize(std::max(by_number_.size(), number + 1));
            by_number_[number] = &totals_[use.channel.path()];
            by_number_[number]->peak = use.channel.timing().bandwidth;
        }
        by_number_[number]->bytes += use.bytes;
        by_number_[number]->busy += use.end - use.start;
    }

    /// By path.
    const std::map<std::string, Total>& totals() const { return totals_; }

    void declare_state(State& state) {
        state.field("totals", totals_);
        by_number_.clear();
    }

private:
    std::map<std::string, Total> totals_;
    std::vector<Total*> by_number_;
};

}  // namespace maia
