// A script's programs, which run one after another. The latest keeps its buffers until the next.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/control/bench.hpp"
#include "platform/program/program.hpp"
#include "platform/program/runner.hpp"

namespace maia::control {

class ProgramSlot {
public:
    struct Source {
        std::string name;    ///< For messages.
        std::string folder;  ///< What its files are relative to.
        std::string text;
        std::map<std::string, std::string> data_files{};  ///< Copies, until it has ended.

        void declare_state(State& state);
    };

    /// A buffer's instances, end to end, in the type that its .npy file would have.
    struct Array {
        std::string dtype;
        Shape shape;
        std::string bytes;
    };

    /// All must outlive it.
    ProgramSlot(const PlatformConfig& config, BuiltinHost& host, Bench& bench)
        : config_(config), host_(host), bench_(bench) {}

    /// Checks the program and reads its data. Throws InputError, and has then changed nothing.
    void submit(Source source);

    /// From `submit` until `run` returns.
    bool is_busy() const { return is_busy_; }

    /// On a booted node, does what is left of the program. A failure does not end the simulation.
    void run();

    /// Of the latest program. The failure is empty if there was none.
    const std::string& failure() const { return failure_; }
    const ProgramReport& report() const;

    /// Both throw InputError.
    void require_program() const;
    Array read_buffer(const std::string& name) const;

    void declare_state(State& state);

private:
    std::unique_ptr<ProgramRunner> open(Source& source, DataFiles files) const;
    void retire();

    const PlatformConfig& config_;
    BuiltinHost& host_;
    Bench& bench_;

    Source source_;
    std::unique_ptr<ProgramRunner> runner_;
    bool is_busy_ = false;
    std::string failure_;
    std::vector<Address> spent_;  ///< Allocations of the program before, yet to be freed.
};

}  // namespace maia::control
