#include "platform/gdb/debugger.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "models/common/events.hpp"
#include "platform/config/place.hpp"
#include "platform/gdb/client.hpp"
#include "platform/gdb/history.hpp"
#include "platform/gdb/inspector.hpp"
#include "platform/gdb/monitor.hpp"
#include "platform/gdb/tracker.hpp"
#include "platform/linux/gdb_port.hpp"
#include "platform/node/waiting.hpp"

namespace maia {

namespace gdb {

namespace {

/// How often the run looks for Ctrl-C, and how often a replay does.
constexpr auto kRestInterval = 10ms;
constexpr auto kReplayRestInterval = 100ms;

std::vector<Core*> cores_in(Node& node) {
    std::vector<Core*> cores;
    for (Processor* processor : node.processors()) {
        cores.push_back(&processor->core());
    }
    return cores;
}

std::vector<Unit> units_of(std::span<Core* const> cores) {
    std::vector<Unit> units(cores.size());
    std::ranges::transform(cores, units.begin(), &Core::unit);
    return units;
}

/// In the original process it serves the client. In a copy, it obeys the original.
class NodeDebugger final : public Debugger, private Debuggee {
public:
    NodeDebugger(Settings settings, Node& node, Simulation& simulation, CoreSources& sources)
        : is_cancelled_(std::move(settings.is_cancelled)),
          node_(node),
          simulation_(simulation),
          cores_(cores_in(node)),
          roster_(units_of(cores_), [&sources](Unit core) { return sources.files_of(core); }),
          port_(settings.port, Place("--gdb")),
          client_(port_.listener(), roster_, *this),
          history_(std::move(settings.obstacle),
                   [this] { return client_.wants_attention() || is_cancelled_(); }),
          monitor_(node, descriptors_, sources),
          tracker_(cores_, descriptors_, sources, [this](const auto& stop) { on_halt(stop); }) {
        port_.write_script(roster_.attach_script(port_.number()));
        tracker_.rest_every(kRestInterval);
    }

    /// A copy that has come this far has strayed from the original's run.
    ~NodeDebugger() override {
        if (orders_) {
            _exit(EXIT_FAILURE);
        }
    }

    void name_descriptors(Descriptors::SourceOf source_of) override {
        descriptors_.source_of = std::move(source_of);
    }

    void conclude(const RunEnded& ending) override {
        has_ended_ = true;
        const bool stops = ending.outcome != Outcome::kSuccess && !orders_ && client_.is_present();
        const std::string why = *ending.what() != '\0' ? fmt::format("{}\n", ending.what()) : "";
        tracker_.tick(stops ? std::optional(Stop{Stop::Reason::kFailure, culprit_, {}, false, why})
                            : std::nullopt);
        if (orders_) {
            _exit(EXIT_FAILURE);
        }
        client_.report_exit(static_cast<int>(ending.outcome));
        client_.dismiss();
    }

private:
    using Clock = std::chrono::steady_clock;

    void on_halt(const std::optional<Stop>& stop) {
        if (!orders_) {
            lead(stop);
        }
        if (orders_) {
            const Position here = tracker_.position();
            const Account account{here, stop ? Finding{here, *stop} : tracker_.take_finding()};
            tracker_.follow(orders_->await(
                account, [this](const Question& question) { return answer_here(question); }));
            tracker_.rest_every(kReplayRestInterval);
        }
    }

    /// It may return in a new copy too.
    void lead(const std::optional<Stop>& stop) {
        const Clock::duration run = Clock::now() - running_since_;
        if (stop || client_.wants_attention()) {
            emit(RunHeld{true});
            if (!std::exchange(has_announced_, true)) {
                monitor_.recall_descriptors();
                fmt::print(
                    stderr,
                    "note: the node waits for GDB on 127.0.0.1:{}; run: gdb-multiarch -x {}\n",
                    port_.number(), port_.script().native());
            }
            tracker_.follow({hold(stop.value_or(Stop{}))});
            emit(RunHeld{false});
        }
        if (!has_ended_) {
            orders_ = history_.record(tracker_.position(), run);
        }
        running_since_ = Clock::now();
    }

    /// Serves the client, in the past too, until the present is to move on.
    Plan hold(const Stop& stop) {
        const Position present = tracker_.position();
        for (std::optional<Request> request = client_.report(stop);;) {
            if (!request) {
                request = await_request();
            }
            if (request->kind == Request::Kind::kBackwards) {
                request = client_.report(history_.go_back(request->plan, present));
            } else if (request->kind != Request::Kind::kForwards) {
                leave(request->kind);
                return {};
            } else if (!history_.is_visiting()) {
                return request->plan;
            } else if (const auto earlier = history_.go_forward(request->plan, present)) {
                request = client_.report(*earlier);
            } else if (has_ended_) {
                request = client_.report({Stop::Reason::kEndOfHistory});
            }
        }
    }

    Request await_request() {
        while (!is_cancelled_()) {
            if (std::optional<Request> request = client_.serve()) {
                return *request;
            }
            client_.wait();
        }
        return {Request::Kind::kDetach};
    }

    void leave(Request::Kind how) {
        history_.end_visit();
        client_.dismiss();
        if (how == Request::Kind::kKill) {
            simulation_.end(Outcome::kGuestFailure,
                            fmt::format("error: {}: killed by the debugger", format_time(now())));
        }
    }

    void serve_while(const AwaitingInput& waiting) {
        while (!client_.wait(waiting.inputs) && !is_cancelled_() && !simulation_.has_ended()) {
            const Time next_due = scheduler().horizon();
            lead(std::nullopt);
            // The client has woken a core.
            if (waiting.may_end_early && scheduler().horizon() != next_due) {
                return;
            }
        }
    }

    std::string answer(const Question& question) override {
        if (question.kind == Question::Kind::kMonitor && trim(question.text) == "history") {
            return history_.summary();
        }
        if (history_.is_visiting()) {
            if (std::optional<std::string> past = history_.answer(question)) {
                return *past;
            }
        }
        return answer_here(question);
    }

    std::string answer_here(const Question& question) {
        Core& core = *cores_[question.core];
        std::string bytes;
        switch (question.kind) {
            case Question::Kind::kMonitor: return monitor_.run(question.text);
            case Question::Kind::kMemory:
                return read_memory(node_, core, question.first, question.size);
            case Question::Kind::kRegisters:
                for (unsigned index = 0; index < question.size; ++index) {
                    const uint64_t value = read_register(core, question.first + index);
                    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
                }
                break;
            case Question::Kind::kActivities:
                for (const Core* each : cores_) {
                    bytes += static_cast<char>(activity_of(*each));
                }
                break;
        }
        return bytes;
    }

    Change set_register(unsigned core, unsigned number, uint64_t value) override {
        if (history_.is_visiting()) {
            return Change::kInThePast;
        }
        if (!write_register(*cores_[core], number, value)) {
            return Change::kImpossible;
        }
        history_.forget();
        return Change::kDone;
    }

    Change set_memory(unsigned core, Address address, std::string_view bytes) override {
        if (history_.is_visiting()) {
            return Change::kInThePast;
        }
        if (read_memory(node_, *cores_[core], address, bytes.size()).size() != bytes.size()) {
            return Change::kImpossible;
        }
        history_.forget();
        // The bytes may be code that the core in turn has decoded.
        std::ranges::for_each(cores_, [](Core* each) { each->hart().drop_caches(); });
        return write_memory(node_, *cores_[core], address, bytes) ? Change::kDone
                                                                  : Change::kImpossible;
    }

    void blame(Unit unit) {
        culprit_ = std::ranges::find(cores_, unit, &Core::unit) - cores_.begin();
    }

    std::function<bool()> is_cancelled_;
    Node& node_;
    Simulation& simulation_;
    std::vector<Core*> cores_;
    Roster roster_;
    GdbPort port_;
    Client client_;
    History history_;
    Descriptors descriptors_;
    Monitor monitor_;
    Tracker tracker_;

    std::optional<Orders> orders_;
    Clock::time_point running_since_ = Clock::now();
    bool has_announced_ = false;
    bool has_ended_ = false;
    std::optional<unsigned> culprit_;

    Listener<AwaitingInput> waits_{[this](const AwaitingInput& event) { serve_while(event); }};
    Listener<GuestExit> exits_{[this](const GuestExit& event) { blame(event.core); }};
    Listener<CoreLockedUp> lock_ups_{[this](const CoreLockedUp& event) { blame(event.core); }};
};

}  // namespace

}  // namespace gdb

std::unique_ptr<Debugger> Debugger::open(Settings settings, Node& node, Simulation& simulation,
                                         CoreSources& sources) {
    return std::make_unique<gdb::NodeDebugger>(std::move(settings), node, simulation, sources);
}

}  // namespace maia
