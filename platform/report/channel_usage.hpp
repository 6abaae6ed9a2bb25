// Adds up how much each link and memory has been used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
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
        if (use.channel.number() >= totals_.size()) {
            totals_.resize(use.channel.number() + 1);
        }
        Total& total = totals_[use.channel.number()];
        total = {&use.channel, total.bytes + use.bytes, total.busy + (use.end - use.start)};
    }

    /// In the order of their paths.
    std::vector<Total> totals() const {
        std::vector<Total> sorted;
        std::ranges::copy_if(totals_, std::back_inserter(sorted),
                             [](const Total& total) { return total.channel != nullptr; });
        std::ranges::sort(sorted, [](const Total& a, const Total& b) {
            return a.channel->path() < b.channel->path();
        });
        return sorted;
    }

private:
    std::vector<Total> totals_;  ///< By number.
};

}  // namespace maia
