// Clocks all the RTL that has work, in the order of its edges.
//
// It runs ahead of the scheduler, but never past the next timer. So no other part can tell that
// from a wake-up for every cycle, and a block that is left alone runs a quantum at a time.
#pragma once

#include <string_view>
#include <vector>

#include "models/common/scheduler.hpp"

namespace maia {

class Clocked {
public:
    Clocked(std::string_view path, Time period) : path_(path), period_(period) {}

    Time period() const { return period_; }

    /// When the next cycle ends, with a rising edge.
    Time next_edge() const { return next_edge_; }

protected:
    ~Clocked();

    virtual bool has_work() const = 0;

    /// It may set timers, but must not start a transaction.
    virtual void run_cycle(Time edge) = 0;

    /// Runs cycles while it has work, up to the limit and the scheduler's horizon.
    virtual void run_alone(Time limit, const Scheduler& others) = 0;

    Time take_edge() { return std::exchange(next_edge_, next_edge_ + period_); }
    void step() { run_cycle(take_edge()); }

    /// Leaves out the cycles that begin before `time`.
    void skip_to(Time time);

    void declare_edge(State& state) { state.field("next_edge", next_edge_); }

    /// Keeps it clocked from now on, for as long as it has work.
    void keep_running();

private:
    friend class RtlClock;

    std::string_view path_;
    Time period_;
    Time next_edge_ = period_;
    bool is_running_ = false;
};

}  // namespace maia
