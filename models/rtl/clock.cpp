#include "models/rtl/clock.hpp"

#include <algorithm>

#include "models/common/options.hpp"

namespace maia {

class RtlClock {
public:
    static RtlClock& instance() {
        // Never destroyed, like the scheduler.
        static auto* const clock = new RtlClock;
        return *clock;
    }

    void add(Clocked& block) {
        if (!std::exchange(block.is_running_, true)) {
            running_.insert(std::ranges::upper_bound(running_, block.path_, {}, &Clocked::path_),
                            &block);
        }
        timer_.set_by(block.next_edge_);
    }

    void remove(Clocked& block) {
        block.is_running_ = false;
        std::erase(running_, &block);
    }

private:
    RtlClock() {
        timer_.on_expiry([this] { run(); });
    }

    void run() {
        const Scheduler& others = scheduler();
        const Time limit = saturating_add(now(), options().quantum);
        Time edge = now();
        do {
            if (running_.size() == 1) {
                running_[0]->run_alone(limit, others);
            }
            edge = run_edge(edge);
        } while (edge <= std::min(limit, others.horizon()) && edge != kNever &&
                 !others.is_stopping());
        timer_.set(edge);
    }

    /// Returns the time of the next.
    Time run_edge(Time edge) {
        Time next = kNever;
        for (size_t index = 0; index < running_.size();) {
            Clocked& block = *running_[index];
            if (!block.has_work()) {
                remove(block);
                continue;
            }
            if (block.next_edge_ <= edge) {
                block.step();
            }
            next = std::min(next, block.next_edge_);
            ++index;
        }
        return next;
    }

    std::vector<Clocked*> running_;

    // Its path sorts first, so an edge comes before all else that is due at the same time.
    Timer timer_{"!"};
};

Clocked::~Clocked() {
    RtlClock::instance().remove(*this);
}

void Clocked::skip_to(Time time) {
    next_edge_ = std::max(next_edge_, ((time + period_ - Time{1}) / period_ + 1) * period_);
}

void Clocked::keep_running() {
    RtlClock::instance().add(*this);
}

}  // namespace maia
