// How models report and tools listen. An event is any structure. Free of SystemC.
#pragma once

#include <functional>
#include <list>
#include <utility>

namespace maia {

/// Calls a function for each `Event` emitted during its lifetime. The function only observes: it
/// may stop the scheduler, but must not touch a model, so that no result depends on who listens.
template <class Event>
class Listener {
public:
    using Function = std::function<void(const Event&)>;

    explicit Listener(Function function) : entry_(all.insert(all.end(), std::move(function))) {}
    ~Listener() { all.erase(entry_); }

    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    static inline std::list<Function> all;

private:
    typename std::list<Function>::iterator entry_;
};

/// For where an event is not cheap to make.
template <class Event>
bool is_heard() {
    return !Listener<Event>::all.empty();
}

/// Costs one comparison while nobody listens, provided that the event is cheap to make.
template <class Event>
void emit(const Event& event) {
    for (const auto& function : Listener<Event>::all) {
        function(event);
    }
}

}  // namespace maia
