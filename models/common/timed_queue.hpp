// Things that are due at a time, such as packets on their way. Free of SystemC.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "models/common/state.hpp"
#include "models/common/time.hpp"

namespace maia {

/// Gives its items back by time, and then in the order in which they were put in.
template <class T>
class TimedQueue {
public:
    void push(Time due, T item) {
        heap_.push_back({due, pushed_++, std::move(item)});
        std::ranges::push_heap(heap_, kLater);
    }

    /// kNever when it is empty.
    Time next_due() const { return heap_.empty() ? kNever : heap_.front().due; }

    T pop() {
        std::ranges::pop_heap(heap_, kLater);
        T item = std::move(heap_.back().item);
        heap_.pop_back();
        return item;
    }

    void declare_state(State& state) {
        state.field("entries", heap_);
        state.field("pushed", pushed_);
    }

private:
    struct Entry {
        Time due;
        uint64_t sequence;
        T item;

        void declare_state(State& state) {
            state.field("due", due);
            state.field("sequence", sequence);
            state.field("item", item);
        }
    };

    static constexpr auto kLater = [](const Entry& a, const Entry& b) {
        return std::tie(a.due, a.sequence) > std::tie(b.due, b.sequence);
    };

    std::vector<Entry> heap_;
    uint64_t pushed_ = 0;
};

}  // namespace maia
