// Adds up how much each link and memory has been used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "models/common/channel.hpp"

namespace maia {

class ChannelUsage {
public:
    struct Total {
        const Channel* channel = nullptr;
        uint64_t bytes = 0;
        Time busy{};
    };

    void add(const ChannelUsed& use) {
        Total& total = totals_[&use.channel];
        total = {&use.channel, total.bytes + use.bytes, total.busy + (use.end - use.start)};
    }

    /// In the order of their paths.
    std::vector<Total> totals() const {
        std::vector<Total> sorted;
        sorted.reserve(totals_.size());
        for (const auto& [channel, total] : totals_) {
            sorted.push_back(total);
        }
        std::ranges::sort(sorted, [](const Total& a, const Total& b) {
            return a.channel->path() < b.channel->path();
        });
        return sorted;
    }

private:
    std::unordered_map<const Channel*, Total> totals_;
};

}  // namespace maia
