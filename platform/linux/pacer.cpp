#include "platform/linux/pacer.hpp"

#include "models/common/options.hpp"

namespace maia {

namespace {

/// On the wall clock: about as long as a few round trips from QEMU take.
constexpr auto kLongestSlice = 100us;

/// Simulated. It keeps the sum within a Time after this process has been suspended.
constexpr std::chrono::nanoseconds kLongestStep = 1s;

}  // namespace

Pacer::Pacer(Simulation& simulation)
    : simulation_(simulation), clock_watch_([this](const TimersDue&) {
          if (in_slice_ && Clock::now() - started_ > kLongestSlice) {
              end_slice();
          }
      }) {
    horizon_.on_expiry([this] { end_slice(); });
}

void Pacer::advance(bool guest_runs) {
    const Clock::time_point last = std::exchange(started_, Clock::now());
    horizon_.set_after(guest_runs ? std::min(started_ - last, kLongestStep) : Time{1});
    in_slice_ = true;
    simulation_.run_until([this] { return !in_slice_; });
    horizon_.cancel();
}

std::chrono::nanoseconds Pacer::idle_time() const {
    Time gap = std::min<Time>(scheduler().horizon() - now(), kLongestStep);
    if (options().foreign_models) {
        gap = from_sc(std::min(sc_core::sc_time_to_pending_activity(), to_sc(gap)));
    }
    return std::max(std::chrono::ceil<std::chrono::nanoseconds>(gap) - (Clock::now() - started_),
                    0ns);
}

void Pacer::end_slice() {
    in_slice_ = false;
    simulation_.wake();
}

}  // namespace maia
