#include "platform/node/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/common/scheduler.hpp"

namespace maia {

bool Simulation::run_until(const std::function<bool()>& done, Time deadline) {
    while (!ending_) {
        if (done()) {
            return true;
        }
        if (now() >= time_limit_) {
            end(Outcome::kTimeLimit,
                fmt::format("error: the time limit of {} has passed", format_time(time_limit_)));
        } else if (now() >= deadline) {
            return false;
        } else if (scheduler().run(std::min(deadline, time_limit_)) == Scheduler::Halt::kIdle &&
                   !(idle_handler_ && idle_handler_()) && !ending_ && !done()) {
            if (deadline == kNever) {
                end(Outcome::kPlatformFault,
                    fmt::format("error: {}: deadlock: every core is asleep or held in reset, and "
                                "nothing can wake one",
                                format_time(now())));
            } else {
                Scheduler::skip_to(std::min(deadline, time_limit_));
            }
        }
    }
    throw RunEnded(*ending_);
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
