#include "platform/control/controller.hpp"

#include <fmt/format.h>

#include "platform/checkpoint/checkpoint.hpp"
#include "platform/config/input_error.hpp"
#include "platform/config/names.hpp"
#include "platform/config/quantity.hpp"

namespace maia::control {

namespace {

using Json = nlohmann::json;

/// A system call costs as much as releasing several timers.
constexpr uint64_t kBeatsPerPoll = 1024;

/// Unwinds the idle host, which would otherwise look up only at its next interrupt.
struct ProgramSubmitted {};

Message refusal(const std::exception& error) {
    return {{{"error", error.what()}}};
}

}  // namespace

Controller::Controller(Parts parts, int socket)
    : parts_(std::move(parts)),
      simulation_(parts_.host.simulation()),
      line_(socket),
      bench_(parts_.config, parts_.firmware, parts_.node, parts_.host),
      program_(parts_.config, parts_.host, bench_),
      lines_([this](const ConsoleLine& line) {
          console_.push_back(Json::array({line.time.count(), core_name(line.core), line.text}));
          if (goal_ == Goal::kLine) {
              simulation_.wake();
          }
      }),
      pace_([this](const TimersDue&) {
          if (++beats_ % kBeatsPerPoll == 0 && goal_ && line_.has_closed()) {
              simulation_.end(Outcome::kSuccess);
          }
      }),
      standstills_([this](const TimeStands&) { on_standstill(); }) {
    alarm_.on_expiry([this] { simulation_.wake(); });
}

void Controller::work() {
    try {
        host_work();
    } catch (const RunEnded&) {
        // The session may yet let time move, for firmware's last reports.
        goal_.reset();
        checkpoint_.reset();
        is_idle_ = false;
        last_report_ = program_.report();
        // The package finds the cause on standard error, and here the consoles' last lines.
        if (!line_.has_closed()) {
            line_.send({{{"ended", true}, {"time", now().count()}, {"console", console_}}});
        }
        throw;
    }
}

void Controller::declare_state(State& state) {
    state.field("faults", faults_);
    state.field("program", program_);
}

void Controller::restore_faults(State& state) {
    state.field("faults", faults_);
    for (const std::string& words : faults_) {
        arm_fault(words);
    }
}

void Controller::host_work() {
    Scheduler::skip_to(now());
    lasting_obstacle_ = obstacle_to_saving();
    serve({{{"protocol", kProtocolVersion}}});
    on_pause();
    parts_.host.boot(parts_.firmware);
    has_booted_ = true;
    for (;;) {
        is_idle_ = !program_.is_busy();
        try {
            if (is_idle_) {
                parts_.host.wait_until([] { return false; }, kNever, Resumable::kYes);
            } else {
                program_.run();
            }
        } catch (const ProgramSubmitted&) {
            continue;
        }
    }
}

void Controller::on_standstill() {
    if (!goal_ || (now() < deadline_ && !has_reached_goal())) {
        return;
    }
    serve(end_run());
    if (checkpoint_ || (is_idle_ && program_.is_busy())) {
        simulation_.pause_at(now(), [this] { on_pause(); });
    }
}

/// For where the host's state is whole.
void Controller::on_pause() {
    while (checkpoint_ && !obstacle_to_saving()) {
        serve(save());
    }
    if (checkpoint_) {
        // A plug-in's transaction is waiting, and will end.
        simulation_.pause_at(now() + options().quantum, [this] { on_pause(); });
    }
    if (is_idle_ && program_.is_busy()) {
        throw ProgramSubmitted{};
    }
}

bool Controller::has_reached_goal() const {
    return (goal_ == Goal::kBoot && has_booted_) || (goal_ == Goal::kLine && !console_.empty()) ||
           (goal_ == Goal::kSymbol && is_at_symbol_) ||
           (goal_ == Goal::kProgram && !program_.is_busy());
}

void Controller::serve(Message reply) {
    for (std::optional<Message> next = std::move(reply); next;) {
        next->fields["time"] = now().count();
        next->fields["console"] = std::exchange(console_, Json::array());
        line_.send(*next);
        try {
            next = answer(line_.receive());
        } catch (const InputError& error) {
            next = refusal(error);
        } catch (const DriverError& error) {
            next = refusal(error);
        }
    }
}

std::optional<Message> Controller::answer(const Message& request) {
    const Json& fields = request.fields;
    const std::string verb = fields.at("do");
    Message reply;
    if (verb == "run") {
        begin_run(fields);
        return has_reached_goal() || now() >= deadline_ ? std::optional(end_run()) : std::nullopt;
    }
    if (verb == "save") {
        if (lasting_obstacle_) {
            Place().fail(*lasting_obstacle_);
        }
        checkpoint_.emplace(request.data, Place());
        return std::nullopt;
    }
    if (verb == "parse_time") {
        reply.fields["value"] = parse_time(request.data, Place()).count();
    } else if (verb == "cores") {
        const std::string pattern = fields.at("name");
        for (const Unit core : cores_matching(parts_.config, pattern, Place())) {
            reply.fields["value"].push_back(core_name(core));
        }
    } else if (verb == "memory") {
        reply.fields["value"] = bench_.memory_address(fields.at("name"));
    } else if (verb == "symbol") {
        reply.fields["value"] = bench_.symbol_address(fields.at("core"), fields.at("name"));
    } else if (verb == "read") {
        reply.data = bench_.read(fields.at("address"), fields.at("size"));
    } else if (verb == "write") {
        bench_.write(fields.at("address").get<Address>(), request.data);
    } else if (verb == "register") {
        reply = access_register(fields);
    } else if (verb == "inject") {
        arm_fault(request.data);
        faults_.push_back(request.data);
        bench_.settle();
    } else if (verb == "submit") {
        program_.submit({fields.at("name"), fields.at("folder"), request.data});
    } else if (verb == "buffer") {
        ProgramSlot::Array array = program_.read_buffer(fields.at("name"));
        reply = {{{"dtype", array.dtype}, {"shape", array.shape}}, std::move(array.bytes)};
    } else if (verb == "statistics") {
        reply.data = parts_.statistics(program_.report());
    } else {
        Place().fail(fmt::format("unknown request {}", quote(verb)));
    }
    return reply;
}

Message Controller::access_register(const Json& request) {
    const Bench::Register target = bench_.find_register(request.at("block"), request.at("name"));
    const RegisterSpec& spec = target.spec;
    Message reply{{{"bits", 8 * spec.size},
                   {"readable", spec.readable},
                   {"writable", spec.writable},
                   {"cleared_by_one", spec.cleared_by_one}}};
    for (const FieldSpec& field : spec.fields) {
        reply.fields["fields"][field.name] = Json::array({field.low, field.width});
    }
    if (request.contains("value")) {
        bench_.write(target, request.at("value").get<uint64_t>());
    } else if (request.contains("read")) {
        reply.fields["value"] = bench_.read(target);
    }
    return reply;
}

void Controller::begin_run(const Json& request) {
    const std::string until = request.at("until");
    const Goal goal = until == "boot"      ? Goal::kBoot
                      : until == "line"    ? Goal::kLine
                      : until == "symbol"  ? Goal::kSymbol
                      : until == "program" ? Goal::kProgram
                                           : Goal::kTime;
    if (goal == Goal::kProgram) {
        program_.require_program();
    }
    if (goal == Goal::kSymbol) {
        is_at_symbol_ = false;
        symbol_ = bench_.watch_symbol(request.at("core"), request.at("name"), [this](Time) {
            is_at_symbol_ = true;
            simulation_.wake();
        });
    }
    goal_ = goal;
    deadline_ = Time{request.value("deadline", kNever.count())};
    alarm_.set(deadline_);
}

Message Controller::end_run() {
    const ProgramReport& report = program_.report();
    Message reply{{{"reached", has_reached_goal()}}};
    if (goal_ == Goal::kProgram) {
        reply.fields["failure"] = program_.failure();
        reply.fields["start"] = report.start.count();
        reply.fields["duration"] = report.duration.count();
        reply.fields["descriptors"] = report.descriptors;
        reply.fields["bytes_moved"] = report.bytes_moved;
    }
    goal_.reset();
    symbol_.reset();
    alarm_.cancel();
    return reply;
}

Message Controller::save() {
    Message reply;
    try {
        parts_.write_checkpoint(*checkpoint_);
    } catch (const InputError& error) {
        reply = refusal(error);
    }
    checkpoint_.reset();
    return reply;
}

void Controller::arm_fault(const std::string& words) {
    parts_.injector.add(read_fault_words(words, Place("inject")));
}

}  // namespace maia::control
