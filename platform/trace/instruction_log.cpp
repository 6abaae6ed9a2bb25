#include "platform/trace/instruction_log.hpp"

#include <array>
#include <bit>

#include "platform/trace/disassembly.hpp"

namespace maia::trace {

void InstructionLog::before_instruction() {
    const riscv::HartState& state = core_.registers();
    time_ = core_.time();
    pc_ = state.pc;
    retired_ = state.retired;
    privilege_ = state.privilege;

    // In halves, since a compressed instruction may be the last thing in its memory. What cannot be
    // read stays zero, which is illegal.
    std::array<uint8_t, sizeof(uint32_t)> bytes{};
    if (peek(core_, pc_, std::span(bytes).first(2)) && riscv::instruction_length(bytes[0]) == 4) {
        peek(core_, pc_ + 2, std::span(bytes).last(2));
    }
    instruction_ = riscv::decode(std::bit_cast<uint32_t>(bytes));
}

void InstructionLog::after_instruction(Program* program) {
    if (core_.retired() == retired_ && core_.pc() == pc_) {
        return;  // A semihosting call that waits for input, or a handler that traps to itself.
    }
    const bool has_place = program != nullptr && !program->places_at(pc_).empty();
    file_.print("{},{},{},{:#x},{:0{}x},{},{},{}\n", time_ / 1ns, core_.bus.initiator.name,
                privilege_ == riscv::Privilege::kMachine ? 'M' : 'U', pc_, instruction_.bits,
                2 * riscv::instruction_length(instruction_.bits),
                csv_cell(disassemble(instruction_, pc_)), result(),
                has_place ? csv_cell(program->places_at(pc_).front()) : "");
}

std::string InstructionLog::result() const {
    const riscv::HartState& state = core_.registers();
    if (state.retired == retired_) {
        return fmt::format("trap mcause={} mtval={:#x}", state.mcause, state.mtval);
    }
    const RegisterFile file = destination_of(instruction_);
    if (file == RegisterFile::kNone) {
        return "";
    }
    const unsigned number = instruction_.rd;
    return fmt::format("{}={:#x}", register_name(file, number),
                       file == RegisterFile::kFloat ? state.f[number] : state.x[number]);
}

}  // namespace maia::trace
