#include "platform/trace/signal_arrows.hpp"

#include <algorithm>

namespace maia::trace {

namespace {

/// For each semaphore. Older signals are drawn without an arrow, so that memory stays bounded.
constexpr size_t kMostSignalsKept = 4096;

}  // namespace

void SignalArrows::on_access(const RegisterAccessed& access, const SemaphoreAccess& use,
                             Track actor, std::vector<uint64_t>& arrived) {
    using enum SemaphoreAccess::Kind;
    const Initiator& who = access.initiator;
    const unsigned xpu = maia_unit_xpu(who.unit);
    Signal signal{actor, access.time, use.amount};
    if (who.kind == Initiator::Kind::kTransport) {
        signal = departure_of({use.semaphore, who.origin, who.origin_xpu}, signal);
    } else if (who.kind != Initiator::Kind::kHost &&
               xpu != maia_unit_xpu(maia_handle_unit(use.semaphore))) {
        std::deque<Signal>& on_their_way = departures_[{use.semaphore, who.handle, xpu}];
        if (who.handle != 0 || on_their_way.size() == kMostSignalsKept) {
            on_their_way.clear();
        }
        on_their_way.push_back(signal);
        return;
    }
    if (use.amount == 0 && use.kind != kSet) {
        return;
    }
    Semaphore& target = semaphore(use.semaphore);
    const std::optional<uint64_t> count = count_after(use);
    if (use.kind == kTake) {
        assume_count(target, count ? *count + use.amount : target.total);
        take(target, use.amount, access.time, actor != kNoTrack ? &arrived : nullptr);
    } else {
        assume_count(target, use.kind == kSet ? 0 : count ? *count - use.amount : target.total);
        add(target, signal);
    }
}

void SignalArrows::draw_barriers() {
    for (const SemaphoreChanged& change : changes_) {
        Semaphore& target = semaphore(change.semaphore);
        if (change.count > target.total) {
            add(target, {target.synchronizer, change.time, change.count - target.total});
            continue;
        }
        std::vector<uint64_t> arrived;
        take(target, target.total - change.count, change.time,
             target.synchronizer != kNoTrack ? &arrived : nullptr);
        writer_.mark(target.synchronizer, change.time, "barrier", {{"semaphore", target.name}},
                     {.arriving = arrived});
    }
    changes_.clear();
}

void SignalArrows::finish() {
    std::vector<Handle> handles;
    handles.reserve(semaphores_.size());
    for (const auto& entry : semaphores_) {
        handles.push_back(entry.first);
    }
    std::ranges::sort(handles);
    for (const Handle handle : handles) {
        assume_count(semaphore(handle), 0);
    }
}

SignalArrows::Semaphore& SignalArrows::semaphore(Handle handle) {
    const auto [entry, is_new] = semaphores_.try_emplace(handle);
    Semaphore& found = entry->second;
    if (is_new) {
        const std::string owner = unit_name(maia_handle_unit(handle)) + ".sync";
        found.name = fmt::format("{}[{}]", owner, maia_handle_number(handle));
        found.synchronizer = writer_.track(owner);
        found.counter = writer_.counter_track(owner, found.name, "signals");
    }
    return found;
}

void SignalArrows::on_change(const SemaphoreChanged& change) {
    writer_.count(semaphore(change.semaphore).counter, change.time, change.count);
    if (!changes_.empty() && changes_.front().time != change.time) {
        changes_.clear();  // Somebody else's model made them, whose accesses are not reported.
    }
    changes_.push_back(change);
}

/// Nothing, from a synchronizer that does not report its changes.
std::optional<uint64_t> SignalArrows::count_after(const SemaphoreAccess& use) {
    const auto own = std::ranges::find(changes_, use.semaphore, &SemaphoreChanged::semaphore);
    if (own == changes_.end()) {
        return std::nullopt;
    }
    const uint64_t count = own->count;
    changes_.erase(changes_.begin(), own + 1);
    return count;
}

/// A queue waits for its signals to land, so all of them come from its latest descriptor.
SignalArrows::Signal SignalArrows::departure_of(const Route& route, Signal landing) {
    std::deque<Signal>& on_their_way = departures_[route];
    if (!on_their_way.empty()) {
        landing.track = on_their_way.front().track;
        landing.time = on_their_way.front().time;
        if (std::get<1>(route) == 0) {
            on_their_way.pop_front();
        }
    }
    return landing;
}

void SignalArrows::add(Semaphore& to, const Signal& signal) {
    while (to.signals.size() >= kMostSignalsKept) {
        take(to, to.signals.front().amount, kNever, nullptr);
    }
    if (signal.amount != 0) {
        to.signals.push_back(signal);
        to.total += signal.amount;
    }
}

void SignalArrows::take(Semaphore& from, uint64_t amount, Time time,
                        std::vector<uint64_t>* arrived) {
    while (amount != 0 && !from.signals.empty()) {
        Signal& oldest = from.signals.front();
        const uint64_t share = std::min(amount, oldest.amount);
        Arrows arrows;
        if (arrived != nullptr && oldest.track != kNoTrack) {
            arrows.leaving = {&arrived->emplace_back(++last_arrow_), 1};
        }
        writer_.mark(oldest.track, std::min(oldest.time, time), "signal",
                     {{"semaphore", from.name}, {"count", share}}, arrows);
        amount -= share;
        from.total -= share;
        oldest.amount -= share;
        if (oldest.amount == 0) {
            from.signals.pop_front();
        }
    }
}

/// A reset loses signals unannounced, and a checkpoint brings some whose senders are not known.
void SignalArrows::assume_count(Semaphore& of, uint64_t count) {
    if (count < of.total) {
        take(of, of.total - count, kNever, nullptr);
    } else if (count > of.total) {
        of.signals.push_front({.amount = count - of.total});
        of.total = count;
    }
}

}  // namespace maia::trace
