// Lets simulated time follow the wall clock, which is the guest's, without ever gaining on it.
#pragma once

#include <chrono>

#include "models/common/probe.hpp"
#include "models/common/scheduler.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class Pacer {
public:
    explicit Pacer(Simulation& simulation);

    /// Simulates as much as has passed on the wall clock since the last call, or as much of that as
    /// it can before the guest needs an answer. What it does not manage is never made up for.
    /// While the guest stands still, it only carries out what is due at once.
    void advance(bool guest_runs);

    /// Leaves out the time since the last call, in which the guest has stood still too.
    void restart() { started_ = Clock::now(); }

    /// How long the node has nothing to do.
    std::chrono::nanoseconds idle_time() const;

private:
    using Clock = std::chrono::steady_clock;

    void end_slice();

    Simulation& simulation_;
    Clock::time_point started_ = Clock::now();
    bool in_slice_ = false;
    Timer horizon_{"host.pacer"};
    Listener<TimersDue> clock_watch_;
};

}  // namespace maia
