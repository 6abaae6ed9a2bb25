// The middle of a run: from buffers that are in place to queues that have all finished.
#pragma once

#include <span>

#include "platform/program/program.hpp"
#include "platform/program/runner.hpp"

namespace maia {

/// Submits every queue's steps, starts them together, and waits. `addresses` has the address of
/// each of the program's buffers. Throws RunEnded if a queue halts or the program can never finish.
void execute(const Program& program, std::span<const Address> addresses, BuiltinHost& host,
             const PlatformConfig& config, ProgramReport& report);

}  // namespace maia
