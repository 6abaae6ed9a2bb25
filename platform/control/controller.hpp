// Puts a run under the control of the Python package.
//
// The built-in host boots the node and then runs programs, as it would without a script. Wherever
// it waits, the controller may hold it and serve requests, until one of them asks for time to move.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/config/files.hpp"
#include "platform/control/bench.hpp"
#include "platform/control/line.hpp"
#include "platform/control/program_slot.hpp"
#include "platform/faults/injector.hpp"
#include "platform/node/time_stands.hpp"
#include "platform/report/console_lines.hpp"

namespace maia::control {

class Controller {
public:
    /// What it needs of the session. All must outlive it.
    struct Parts {
        const PlatformConfig& config;
        const Firmware& firmware;
        Node& node;
        BuiltinHost& host;
        Injector& injector;
        std::function<void(OutputFile&)> write_checkpoint;
        std::function<std::string(const ProgramReport&)> statistics;
    };

    Controller(Parts parts, int socket);

    /// Ends only by throwing RunEnded: as a success once the socket has closed.
    [[noreturn]] void work();

    /// Of the latest program, when `work` has ended.
    const ProgramReport& report() const { return last_report_; }

    void declare_state(State& state);

    /// Reads the script's faults from a checkpoint, and arms them. The injector must have its plans
    /// before its own state is restored.
    void restore_faults(State& state);

private:
    /// What a request to run waits for, beside its deadline.
    enum class Goal { kTime, kBoot, kLine, kSymbol, kProgram };

    [[noreturn]] void host_work();
    void on_standstill();
    void on_pause();
    bool has_reached_goal() const;

    /// Returns once a request has been taken that needs the host to go on.
    void serve(Message reply);

    /// Gives nothing for such a request. Throws InputError.
    std::optional<Message> answer(const Message& request);
    Message access_register(const nlohmann::json& request);
    void begin_run(const nlohmann::json& request);
    Message end_run();
    Message save();
    void arm_fault(const std::string& words);

    Parts parts_;
    Simulation& simulation_;
    Line line_;
    Bench bench_;
    ProgramSlot program_;
    ProgramReport last_report_;
    std::vector<std::string> faults_;

    bool has_booted_ = false;
    bool is_idle_ = false;  ///< The host waits for a program.

    std::optional<Goal> goal_;
    Time deadline_ = kNever;
    Timer alarm_{"alarm"};
    std::unique_ptr<Trigger> symbol_;
    bool is_at_symbol_ = false;
    std::optional<OutputFile> checkpoint_;  ///< One that is yet to be written.
    std::optional<std::string> lasting_obstacle_;

    nlohmann::json console_ = nlohmann::json::array();  ///< The lines since the last reply.
    uint64_t beats_ = 0;
    Listener<ConsoleLine> lines_;
    Listener<TimersDue> pace_;
    Listener<TimeStands> standstills_;
};

}  // namespace maia::control
