#include "platform/host/stall_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/common/queue_name.hpp"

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

std::string StallWatch::explain() const {
    std::string text =
        fmt::format("deadlock: nothing has moved since {}", format_time(last_change_));
    for (const auto& [queue, descriptor] : blocked_) {
        for (const auto [semaphore, amount] : descriptor.waits) {
            if (amount != 0) {
                const auto count = counts_.find(semaphore);
                text += fmt::format(
                    "\n  {}, at the descriptor tagged {}, waits for {} of semaphore {} of "
                    "{}.sync, which counts {}",
                    queue_name(queue), descriptor.tag, amount, maia_handle_number(semaphore),
                    unit_name(maia_handle_unit(semaphore)),
                    count != counts_.end() ? count->second : 0);
            }
        }
    }
    return text;
}

void StallWatch::on_progress(const QueueProgress& event) {
    const Handle queue = event.queue.handle;
    if (event.step == QueueProgress::Step::kBlocked) {
        blocked_[queue] = event.descriptor;
        active_.erase(queue);
        return;
    }
    last_change_ = event.time;
    blocked_.erase(queue);
    if (event.step == QueueProgress::Step::kStarted &&
        event.descriptor.opcode != MAIA_OPCODE_CHAIN) {
        active_.insert(queue);
    } else {
        active_.erase(queue);
    }
}

}  // namespace maia
