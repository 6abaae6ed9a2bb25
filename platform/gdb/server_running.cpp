// Breakpoints, watchpoints, resuming and stopping.
//
// A client may resume only some threads. All cores run even then, since holding one back would
// change the results; but only those threads are reported to have stopped.

#include <fmt/format.h>

#include <algorithm>

#include "platform/gdb/registers.hpp"
#include "platform/gdb/server.hpp"

namespace maia::gdb {

namespace {

constexpr unsigned kSigint = 2;
constexpr unsigned kSigtrap = 5;
constexpr unsigned kSigabrt = 6;

std::string_view watch_key(Watchpoint::Kind kind) {
    switch (kind) {
        case Watchpoint::Kind::kRead: return "rwatch";
        case Watchpoint::Kind::kAccess: return "awatch";
        default: return "watch";
    }
}

/// `reason` is for LLDB.
std::string reason_fields(const Stop& stop) {
    switch (stop.reason) {
        case Stop::Reason::kStep: return "reason:trace;";
        case Stop::Reason::kBreakpoint: return "swbreak:;reason:breakpoint;";
        case Stop::Reason::kWatchpoint:
            return fmt::format("{}:{:x};", watch_key(stop.watchpoints[0].kind),
                               stop.watchpoints[0].address);
        case Stop::Reason::kStartOfHistory: return "replaylog:begin;";
        case Stop::Reason::kEndOfHistory: return "replaylog:end;";
        default: return "";
    }
}

}  // namespace

Server::Reply Server::insert_point(Arguments arguments, bool inserts) {
    const uint64_t type = arguments.number();
    const Address address = arguments.number_after(",");
    const uint64_t size = arguments.number_after(",");
    if (type > static_cast<unsigned>(Watchpoint::Kind::kAccess)) {
        return "";
    }
    if (type >= static_cast<unsigned>(Watchpoint::Kind::kWrite)) {
        return insert_watchpoint({static_cast<Watchpoint::Kind>(type), selected_, address, size},
                                 inserts);
    }
    const std::pair breakpoint{process_of(selected_), address};
    if (!inserts) {
        if (const auto found = breakpoints_.find(breakpoint); found != breakpoints_.end()) {
            breakpoints_.erase(found);
        }
    } else if (breakpoints_.size() < kMostBreakpoints) {
        breakpoints_.insert(breakpoint);
    } else {
        return "E1c";
    }
    return "OK";
}

Server::Reply Server::insert_watchpoint(Watchpoint watchpoint, bool inserts) {
    const auto is_same = [&](const Watchpoint& other) {
        return other.kind == watchpoint.kind && other.address == watchpoint.address &&
               other.size == watchpoint.size &&
               process_of(other.core) == process_of(watchpoint.core);
    };
    if (!inserts) {
        if (const auto found = std::ranges::find_if(watchpoints_, is_same);
            found != watchpoints_.end()) {
            if (just_lifted_.size() < kMostWatchpoints) {
                just_lifted_.push_back(*found);
            }
            watchpoints_.erase(found);
        }
        return "OK";
    }
    if (watchpoint.size == 0 || watchpoint.size - 1 > UINT64_MAX - watchpoint.address) {
        throw Malformed{};
    }
    if (watchpoints_.size() == kMostWatchpoints) {
        return "E1c";
    }
    if (const auto before = std::ranges::find_if(lifted_for_step_, is_same);
        before != lifted_for_step_.end()) {
        watchpoint = *before;
        lifted_for_step_.erase(before);
    }
    watchpoints_.push_back(watchpoint);
    return "OK";
}

Server::Reply Server::resume_each(Arguments arguments) {
    std::set<unsigned> cores;
    std::optional<unsigned> stepper;
    do {
        const bool has_signal =
            arguments.rest().starts_with('C') || arguments.rest().starts_with('S');
        const bool steps = arguments.skip(has_signal ? "S" : "s");
        if (!steps) {
            arguments.expect(has_signal ? "C" : "c");
        }
        if (has_signal) {
            arguments.number();  // A core has no use for one.
        }
        const std::vector<unsigned> named =
            cores_of(arguments.skip(":") ? read_threads(arguments) : Threads{});
        if (steps && !stepper && !named.empty()) {
            stepper = named.size() == 1 ? named.front() : selected_;
        }
        cores.insert(named.begin(), named.end());
    } while (arguments.skip(";"));
    return resume(Request::Kind::kForwards, {cores.begin(), cores.end()}, stepper);
}

Server::Reply Server::resume_chosen(Request::Kind direction, bool steps) {
    const std::vector<unsigned> cores = cores_of(to_resume_);
    const unsigned core = cores.size() == 1 ? cores.front() : to_step_.value_or(selected_);
    return resume(direction, cores, steps ? std::optional(core) : std::nullopt);
}

Server::Reply Server::resume(Request::Kind direction, const std::vector<unsigned>& cores,
                             std::optional<unsigned> stepper) {
    if (cores.empty()) {
        throw Malformed{};
    }
    has_resumed_ = true;
    resumed_ = cores;
    lifted_for_step_ = std::exchange(just_lifted_, {});
    if (!stepper) {
        lifted_for_step_.clear();
    }
    Request request{direction, {.watchpoints = watchpoints_}};
    for (const unsigned core : cores) {
        for (const auto& [process, address] : breakpoints_) {
            if (process == process_of(core) &&
                (is_extended_ || roster_.cores[core].program == only_program_)) {
                request.plan.breakpoints.push_back({core, address});
            }
        }
    }
    if (stepper) {
        request.plan.step = {*stepper, register_of(*stepper, kPcRegister),
                             register_of(*stepper, kSpRegister)};
    }
    under_way_ = request;

    if (stepper && last_stop_.reason == Stop::Reason::kWatchpoint &&
        std::ranges::count(lifted_for_step_, last_stop_.watchpoints[0]) != 0) {
        // GDB takes it that a RISC-V core stops short of the access, and steps over that. But the
        // access has been made, and perhaps by no core at all.
        report({.reason = Stop::Reason::kStep, .core = stepper});
        return std::nullopt;
    }
    std::erase_if(withheld_.watchpoints, [&](const Watchpoint& hit) {
        return direction != withheld_direction_ || std::ranges::count(watchpoints_, hit) == 0;
    });
    if (!withheld_.watchpoints.empty() && core_to_name(withheld_)) {
        report(std::exchange(withheld_, {}));
    } else if (is_interrupted_ && !stepper) {
        report({.reason = Stop::Reason::kRequest});
    } else {
        request_ = std::move(request);
    }
    return std::nullopt;
}

std::optional<Request> Server::report(const Stop& stop) {
    if (!under_way_) {
        return std::nullopt;
    }
    const std::optional<unsigned> core = core_to_name(stop);
    if (stop.reason == Stop::Reason::kWatchpoint) {
        withheld_ = {
            .reason = stop.reason,
            .core = stop.core,
            .watchpoints = {stop.watchpoints.begin() + (core ? 1 : 0), stop.watchpoints.end()},
            .message = core ? "" : stop.message};
        withheld_direction_ = under_way_->kind;
    }
    if (!core) {
        return stop.ends_step ? report({Stop::Reason::kStep, under_way_->plan.step->core})
                              : under_way_;
    }
    is_interrupted_ = is_interrupted_ && stop.reason != Stop::Reason::kRequest;
    under_way_.reset();
    last_stop_ = stop;
    selected_ = stopped_core_ = *core;
    to_step_ = to_step_ ? core : std::nullopt;
    print(stop.message);
    send_(stop_reply(stop, *core));
    return std::nullopt;
}

void Server::report_exit(int status) {
    if (std::exchange(under_way_, std::nullopt)) {
        send_(fmt::format(
            "W{:02x}{}", status,
            is_multiprocess_ ? fmt::format(";process:{:x}", process_of(resumed_[0])) : ""));
    }
    attached_.clear();
}

/// It must have been resumed. For a watchpoint, it must also see the memory as that does.
std::optional<unsigned> Server::core_to_name(const Stop& stop) {
    const auto was_resumed = [this](unsigned core) {
        return std::ranges::binary_search(resumed_, core);
    };
    const std::optional<Step>& step = under_way_->plan.step;
    if (stop.reason == Stop::Reason::kWatchpoint) {
        const unsigned owner = stop.watchpoints[0].core;
        if (stop.core && was_resumed(*stop.core) && process_of(*stop.core) == process_of(owner) &&
            stop.watchpoints[0].address >= MAIA_PRIVATE_SIZE) {
            return stop.core;
        }
        return was_resumed(owner) ? std::optional(owner) : std::nullopt;
    }
    if (stop.core && was_resumed(*stop.core)) {
        return stop.core;
    }
    if (step) {
        return step->core;
    }
    // After Ctrl-C, a core that is busy is the one to look at.
    const std::string activities = debuggee_.answer({Question::Kind::kActivities});
    const auto is_busy = [&](unsigned core) {
        return static_cast<Activity>(activities.at(core)) == Activity::kRunning;
    };
    const unsigned present = was_resumed(selected_) ? selected_ : resumed_.front();
    const auto busy = std::ranges::find_if(resumed_, is_busy);
    return stop.reason == Stop::Reason::kRequest && !is_busy(present) && busy != resumed_.end()
               ? *busy
               : present;
}

std::string Server::stop_reply(const Stop& stop, unsigned core) {
    const unsigned signal = stop.reason == Stop::Reason::kRequest   ? kSigint
                            : stop.reason == Stop::Reason::kFailure ? kSigabrt
                                                                    : kSigtrap;
    return fmt::format("T{:02x}thread:{};name:{};{}", signal, thread_id(core),
                       roster_.cores[core].name, reason_fields(stop));
}

std::string Server::last_stop_reply(unsigned core) {
    return core == stopped_core_
               ? stop_reply(last_stop_, core)
               : fmt::format("T00thread:{};name:{};", thread_id(core), roster_.cores[core].name);
}

}  // namespace maia::gdb
