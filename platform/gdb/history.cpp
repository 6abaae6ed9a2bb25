#include "platform/gdb/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

namespace maia::gdb {

namespace {

using namespace std::chrono_literals;

constexpr History::Duration kShortestInterval = 250ms;

/// The run goes on for at least this many times as long as a snapshot took to make.
constexpr int kRunPerSnapshot = 20;

constexpr std::string_view kLost =
    "warning: a copy of the simulator was lost, perhaps for want of memory; this is the present "
    "again, and the history starts here\n";

/// Each snapshot keeps the pages that have been written since, which may be gigabytes.
bool is_memory_short() {
    constexpr uint64_t kShareToLeave = 4;
    std::map<std::string, uint64_t> amounts;
    std::ifstream file("/proc/meminfo");
    for (std::string name; file >> name >> amounts[name];) {
        file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    return amounts["MemAvailable:"] < amounts["MemTotal:"] / kShareToLeave;
}

double ticks_between(Position a, Position b) {
    return std::abs(static_cast<double>(a.tick) - static_cast<double>(b.tick)) + 1;
}

}  // namespace

History::History(std::string obstacle, std::function<bool()> is_interrupted)
    : obstacle_(std::move(obstacle)), is_interrupted_(std::move(is_interrupted)) {}

std::optional<Orders> History::record(Position present, Duration run) {
    until_next_ -= run;
    if (!obstacle_.empty() || until_next_ > Duration{}) {
        return std::nullopt;
    }
    const auto start = std::chrono::steady_clock::now();
    try {
        auto half = Copy::of_this_process(present);
        if (auto* orders = std::get_if<Orders>(&half)) {
            return std::move(*orders);
        }
        keep(std::get<Copy>(std::move(half)));
    } catch (const CopyLost&) {
        // The earlier ones lead here too, if more slowly.
        thin(present);
    }
    until_next_ =
        std::max(kShortestInterval, (std::chrono::steady_clock::now() - start) * kRunPerSnapshot);
    return std::nullopt;
}

void History::forget() {
    visit_.reset();
    snapshots_.clear();
    until_next_ = {};
}

std::optional<std::string> History::answer(const Question& question) {
    try {
        return visit_->answer(question);
    } catch (const CopyLost&) {
        fmt::print(stderr, "{}", lose().message);
        return std::nullopt;
    }
}

Stop History::go_back(const Plan& plan, Position present) {
    if (!obstacle_.empty()) {
        return {.reason = Stop::Reason::kStartOfHistory, .message = summary()};
    }
    try {
        return search_back(plan, present);
    } catch (const Interrupted&) {
        return {.message = "note: the search was given up, and nothing has moved\n"};
    } catch (const CopyLost&) {
        return lose();
    }
}

std::optional<Stop> History::go_forward(const Plan& plan, Position present) {
    std::optional<Finding> finding;
    try {
        finding = run_to_end(*visit_, {plan, present});
    } catch (const Interrupted&) {
        return Stop{};
    } catch (const CopyLost&) {
        return lose();
    }
    if (visit_->position() >= present) {
        end_visit();
    }
    return finding ? std::optional(finding->stop) : std::nullopt;
}

std::string History::summary() const {
    if (!obstacle_.empty()) {
        return fmt::format("this run cannot go backwards: {}\n", obstacle_);
    }
    return fmt::format("this is the {}; the history has {} of at most {} snapshots\n",
                       visit_ ? "past, replayed" : "present", snapshots_.size(), kMostSnapshots);
}

/// Replays one stretch between snapshots after another, the latest first.
Stop History::search_back(const Plan& plan, Position present) {
    for (Position end = visit_ ? visit_->position() : present;
         snapshots_.lower_bound(end) != snapshots_.begin();) {
        if (is_interrupted_()) {
            throw Interrupted{};
        }
        Copy scout = std::prev(snapshots_.lower_bound(end))->second.clone();
        const Position start = scout.position();
        std::optional<Finding> finding = run_to_end(scout, {plan, end, true});
        if (finding && plan.step && finding->position.tick != start.tick) {
            scout = travel_to(finding->position);
            keep(scout.clone());
            const Position end_of_turn{finding->position.tick + 1};
            finding = run_to_end(scout, {plan, std::min(end, end_of_turn), true});
        }
        if (finding) {
            visit_ = travel_to(finding->position);
            return finding->stop;
        }
        end = start;
    }
    if (!snapshots_.empty() && snapshots_.begin()->first < present) {
        visit_ = snapshots_.begin()->second.clone();
    }
    return {Stop::Reason::kStartOfHistory};
}

/// Leaves snapshots on its way, since whoever has come here is likely to look around.
std::optional<Finding> History::run_to_end(Copy& copy, const Errand& errand) {
    std::optional<Finding> last;
    while (copy.position() < errand.until) {
        if (std::optional<Finding> finding = copy.run(errand)) {
            last = std::move(finding);
        }
        if (copy.position() >= errand.until || (last && !errand.searches)) {
            break;
        }
        keep(copy.clone());
        if (is_interrupted_()) {
            throw Interrupted{};
        }
    }
    return last;
}

Copy History::travel_to(Position position) {
    Copy copy = std::prev(snapshots_.upper_bound(position))->second.clone();
    run_to_end(copy, {.until = position});
    return copy;
}

void History::keep(Copy snapshot) {
    const Position position = snapshot.position();
    snapshots_.try_emplace(position, std::move(snapshot));
    if (snapshots_.size() > kMostSnapshots) {
        thin(position);
    }
    if (is_memory_short()) {
        thin(position);
        thin(position);
    }
}

/// Drops the one whose loss leaves the smallest gap for its distance from `focus`, so that gaps
/// grow with that distance. The first and the last stay.
void History::thin(Position focus) {
    if (snapshots_.size() < 3) {
        return;
    }
    const auto worth = [focus](auto snapshot) {
        return snapshot->first == focus
                   ? HUGE_VAL
                   : ticks_between(std::prev(snapshot)->first, std::next(snapshot)->first) /
                         ticks_between(snapshot->first, focus);
    };
    auto least = std::next(snapshots_.begin());
    for (auto each = least; std::next(each) != snapshots_.end(); ++each) {
        least = worth(each) < worth(least) ? each : least;
    }
    snapshots_.erase(least);
}

Stop History::lose() {
    forget();
    return {.reason = Stop::Reason::kEndOfHistory, .message = std::string(kLost)};
}

}  // namespace maia::gdb
