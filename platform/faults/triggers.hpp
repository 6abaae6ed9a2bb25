// Counts the events that a fault waits for. A trigger only observes, so it changes no result.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "models/common/state.hpp"
#include "platform/config/fault_plan.hpp"

namespace maia {

class Blocks;
class CoreSources;

/// It watches until it is destroyed, which must not be from within its action.
class Trigger {
public:
    /// Called once, with the time of the event. That may be ahead of `now`.
    using Action = std::function<void(Time)>;

    virtual ~Trigger() = default;

    Trigger(const Trigger&) = delete;
    Trigger& operator=(const Trigger&) = delete;

    /// "xpu0.dcp reached 'main' 1 of the 2 times needed".
    std::string shortfall() const;

    void declare_state(State& state) { state.field("seen", seen_); }

protected:
    /// `event` is in the past tense.
    Trigger(std::string event, uint64_t needed, Action action)
        : event_(std::move(event)), needed_(needed), action_(std::move(action)) {}

    void count(Time time);

private:
    std::string event_;
    uint64_t needed_;
    uint64_t seen_ = 0;
    Action action_;
};

/// Both throw InputError.
std::unique_ptr<Trigger> make_trigger(const FaultPlan::OnSymbol& plan, const Blocks& blocks,
                                      CoreSources& sources, Trigger::Action action);
std::unique_ptr<Trigger> make_trigger(const FaultPlan::OnAccess& plan, const Blocks& blocks,
                                      Trigger::Action action);

}  // namespace maia
