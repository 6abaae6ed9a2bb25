// A process that cannot outlive us. It has no input, and is out of reach of the terminal's signals.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/linux/descriptor.hpp"

namespace maia {

class Child {
public:
    /// The status of one whose program could not be started.
    static constexpr int kNotRun = 127;

    /// The program is looked for on PATH. `last_signal` ends it when we die or destroy this.
    Child(const std::vector<std::string>& words, std::span<const int> inherited, int last_signal);
    ~Child();

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// Its standard output and standard error.
    FileDescriptor& output() { return output_; }

    /// Returns the status as waitpid gives it.
    int wait();

private:
    FileDescriptor output_;
    pid_t pid_;
    int last_signal_;
    std::optional<int> status_;
};

struct Finished {
    bool succeeded;
    std::string output;
};

/// Runs a program to its end. If we die first, it gets SIGTERM, and must pass that on.
Finished run_to_end(const std::vector<std::string>& words);

/// "exited with status 1", or "was ended by signal 9 (Killed)".
std::string describe_ending(int status);

/// The last `count` lines, each after a line break and indented, to follow a message.
std::string last_lines(std::string_view text, size_t count);

}  // namespace maia
