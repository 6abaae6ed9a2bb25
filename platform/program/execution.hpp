// The middle of a run: from buffers that are in place to queues that have all finished.
#pragma once

#include <vector>

#include "platform/host/builtin_host.hpp"
#include "platform/program/lowering.hpp"
#include "platform/program/monitor.hpp"

namespace maia {

class Execution {
public:
    /// `addresses` has the address of each of the program's buffers.
    Execution(const Program& program, const std::vector<Address>& addresses, BuiltinHost& host,
              const PlatformConfig& config, ProgramReport& report);

    /// Submits every queue's steps, starts them together, and waits; or does what is left of that.
    /// Throws RunEnded if a queue halts or the program can never finish.
    void run();

    void declare_state(State& state);

private:
    enum class Stage { kPreparing, kCallingRoll, kSettling, kRunning };

    struct Submission {
        Handle handle = 0;
        Job job{};
        std::optional<size_t> queue;  ///< The index of the program's, if the job has its steps.

        void declare_state(State& state);
    };

    using Submissions = std::vector<Submission>;

    Driver& driver_of(Handle queue) const;
    void prepare_xpu(unsigned xpu, const std::vector<size_t>& queues);
    Submission prepare(Handle handle, DescriptorList list, std::optional<size_t> queue) const;
    void start(const Submissions& submissions) const;
    void enter(Stage stage, Time span);
    void await(const Submissions& awaited);
    bool have_completed(const Submissions& awaited) const;
    bool has_completed(const Submission& submission) const;
    std::string explain_failure(const Submission& submission,
                                const maia_completion& completion) const;
    std::string explain_silence(const Submissions& awaited, Time still) const;

    const Program& program_;
    const std::vector<Address>& addresses_;
    BuiltinHost& host_;
    const PlatformConfig& config_;
    ProgramMonitor monitor_;

    Stage stage_ = Stage::kPreparing;
    Time since_{};     ///< When the stage began.
    Time deadline_{};  ///< When it is next looked at.
    Submissions gated_;
    Submissions roll_calls_;
    Submissions openers_;
};

}  // namespace maia
