// Going backwards. Free of SystemC.
//
// The process that the user started never does: it stays at the present, and alone has effects.
// Now and then it leaves a paused copy behind. To visit the past, a clone of the nearest copy
// replays up to there and answers the debugger's questions, until it has caught up again.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "platform/gdb/copy.hpp"

namespace maia::gdb {

class History {
public:
    using Duration = std::chrono::steady_clock::duration;

    static constexpr size_t kMostSnapshots = 24;

    /// `obstacle`, unless it is empty, is why this run cannot be replayed.
    History(std::string obstacle, std::function<bool()> is_interrupted);

    /// Call it before the present moves on, with how long it has run since the last call. In a
    /// snapshot, it returns that one's orders.
    std::optional<Orders> record(Position present, Duration run);

    /// The node has been changed, so no replay would lead to the present.
    void forget();

    bool is_visiting() const { return visit_.has_value(); }
    void end_visit() { visit_.reset(); }

    /// During a visit. If that is lost, it says so and answers nothing.
    std::optional<std::string> answer(const Question& question);

    Stop go_back(const Plan& plan, Position present);

    /// During a visit. Returns nothing if it reaches the present without a stop.
    std::optional<Stop> go_forward(const Plan& plan, Position present);

    /// A line for the user.
    std::string summary() const;

private:
    struct Interrupted {};

    Stop search_back(const Plan& plan, Position present);
    std::optional<Finding> run_to_end(Copy& copy, const Errand& errand);
    Copy travel_to(Position position);
    void keep(Copy snapshot);
    void thin(Position focus);
    Stop lose();

    std::string obstacle_;
    std::function<bool()> is_interrupted_;
    std::map<Position, Copy> snapshots_;
    std::optional<Copy> visit_;
    Duration until_next_{};
};

}  // namespace maia::gdb
