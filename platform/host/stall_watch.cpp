#include "platform/host/stall_watch.hpp"

#include <algorithm>

namespace maia {

namespace {

/// An engine that is active yet moves no data is slow or hung, or its packets go unanswered.
constexpr Time kPatienceWhileActive = 10s;

}  // namespace

Time StallWatch::deadline(Time since) const {
    return saturating_add(
        std::max(since, last_change_),
        active_.empty() ? deadlock_after_ : std::max(deadlock_after_, kPatienceWhileActive));
}

void StallWatch::on_progress(const QueueProgress& event) {
    const Handle queue = event.queue.handle;
    if (event.step == QueueProgress::Step::kBlocked) {
        active_.erase(queue);
        return;
    }
    last_change_ = event.time;
    if (event.step == QueueProgress::Step::kStarted &&
        event.descriptor.opcode != MAIA_OPCODE_CHAIN) {
        active_.insert(queue);
    } else {
        active_.erase(queue);
    }
}

}  // namespace maia
