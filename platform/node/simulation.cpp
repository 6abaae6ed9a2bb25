#include "platform/node/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/common/probe.hpp"
#include "models/common/scheduler.hpp"
#include "platform/node/time_stands.hpp"

namespace maia {

bool Simulation::run_until(const std::function<bool()>& done, Time deadline, Resumable resumable) {
    while (!ending_) {
        emit(TimeStands{});
        if (resumable == Resumable::kYes) {
            offer_pause();
        }
        const Time limit =
            std::min({deadline, time_limit_, resumable == Resumable::kYes ? pause_at_ : kNever});
        if (done()) {
            return true;
        }
        if (now() >= time_limit_) {
            end(Outcome::kTimeLimit,
                fmt::format("error: the time limit of {} has passed", format_time(time_limit_)));
        } else if (now() >= deadline) {
            return false;
        } else if (scheduler().run(limit) == Scheduler::Halt::kIdle &&
                   !(idle_handler_ && idle_handler_()) && !ending_ && !done()) {
            if (deadline == kNever) {
                end(Outcome::kPlatformFault,
                    fmt::format("error: {}: deadlock: every core is asleep or held in reset, and "
                                "nothing can wake one{}",
                                format_time(now()), explain_deadlock()));
            } else {
                Scheduler::skip_to(limit);
            }
        }
    }
    throw RunEnded(*ending_);
}

void Simulation::pause_at(Time time, std::function<void()> action) {
    pause_at_ = time;
    pause_ = std::move(action);
}

void Simulation::offer_pause() {
    if (now() >= pause_at_) {
        offer_last_pause();
    }
}

void Simulation::offer_last_pause() {
    if (pause_ && !ending_) {
        pause_at_ = kNever;
        std::exchange(pause_, nullptr)();
    }
}

void Simulation::wake() {
    scheduler().stop();
}

void Simulation::end(Outcome outcome, const std::string& message) {
    if (!ending_) {
        ending_.emplace(outcome, message);
    }
    scheduler().stop();
}

}  // namespace maia
