// An RV64GC instruction as text. Free of SystemC.
#pragma once

#include <cstdint>
#include <string>

#include "models/cpu/instruction.hpp"

namespace maia::trace {

/// "addi a0, a0, 1", with no aliases; a compressed instruction is the one that it abbreviates.
/// Rounding modes and the ordering bits of fences and atomics are left out.
std::string disassemble(const riscv::Instruction& instruction, uint64_t pc);

enum class RegisterFile : uint8_t { kNone, kInteger, kFloat };

/// Where the instruction's `rd` is.
RegisterFile destination_of(const riscv::Instruction& instruction);

std::string_view register_name(RegisterFile file, unsigned number);

}  // namespace maia::trace
