// --instruction-log: each instruction that a core executes, and its result, as CSV.
#pragma once

#include <cstdint>

#include "platform/trace/log_file.hpp"
#include "platform/trace/programs.hpp"

namespace maia::trace {

/// One core's part of the log.
class InstructionLog {
public:
    static constexpr std::string_view kHeading =
        "time_ns,core,mode,pc,bits,instruction,result,source\n";

    /// Both must outlive it.
    InstructionLog(LogFile& file, Core& core) : file_(file), core_(core) {}

    void before_instruction();

    /// `program` holds the instruction, or is null.
    void after_instruction(Program* program);

private:
    std::string result() const;

    LogFile& file_;
    Core& core_;

    // From before the instruction.
    Time time_{};
    Address pc_ = 0;
    uint64_t retired_ = 0;
    riscv::Privilege privilege_ = riscv::Privilege::kMachine;
    riscv::Instruction instruction_;
};

}  // namespace maia::trace
