#include "platform/trace/disassembly.hpp"

#include <fmt/format.h>

#include <iterator>
#include <string_view>

namespace maia::trace {

namespace {

// clang-format off
/// By opcode. After a % come: d, 1 and 2 for the integer registers rd, rs1 and rs2; D, A, B and C
/// for the floating-point rd, rs1, rs2 and rs3; i for the immediate, u for its upper 20 bits and t
/// for the address that it leads to; c for a CSR and z for the number in rs1; w and f for the width
/// as an integer's and a float's suffix, and o for the other float's.
constexpr std::string_view kForms[]{
    "illegal",
    "lui %d, %u", "auipc %d, %u", "jal %d, %t", "jalr %d, %i(%1)",
    "beq %1, %2, %t", "bne %1, %2, %t", "blt %1, %2, %t", "bge %1, %2, %t", "bltu %1, %2, %t",
    "bgeu %1, %2, %t",
    "lb %d, %i(%1)", "lh %d, %i(%1)", "lw %d, %i(%1)", "ld %d, %i(%1)", "lbu %d, %i(%1)",
    "lhu %d, %i(%1)", "lwu %d, %i(%1)", "sb %2, %i(%1)", "sh %2, %i(%1)", "sw %2, %i(%1)",
    "sd %2, %i(%1)",
    "addi %d, %1, %i", "slti %d, %1, %i", "sltiu %d, %1, %i", "xori %d, %1, %i", "ori %d, %1, %i",
    "andi %d, %1, %i", "slli %d, %1, %i", "srli %d, %1, %i", "srai %d, %1, %i",
    "add %d, %1, %2", "sub %d, %1, %2", "sll %d, %1, %2", "slt %d, %1, %2", "sltu %d, %1, %2",
    "xor %d, %1, %2", "srl %d, %1, %2", "sra %d, %1, %2", "or %d, %1, %2", "and %d, %1, %2",
    "addiw %d, %1, %i", "slliw %d, %1, %i", "srliw %d, %1, %i", "sraiw %d, %1, %i",
    "addw %d, %1, %2", "subw %d, %1, %2", "sllw %d, %1, %2", "srlw %d, %1, %2", "sraw %d, %1, %2",
    "fence", "fence.i", "ecall", "ebreak", "mret", "wfi",
    "csrrw %d, %c, %1", "csrrs %d, %c, %1", "csrrc %d, %c, %1", "csrrwi %d, %c, %z",
    "csrrsi %d, %c, %z", "csrrci %d, %c, %z",
    "mul %d, %1, %2", "mulh %d, %1, %2", "mulhsu %d, %1, %2", "mulhu %d, %1, %2", "div %d, %1, %2",
    "divu %d, %1, %2", "rem %d, %1, %2", "remu %d, %1, %2", "mulw %d, %1, %2", "divw %d, %1, %2",
    "divuw %d, %1, %2", "remw %d, %1, %2", "remuw %d, %1, %2",
    "lr.%w %d, (%1)", "sc.%w %d, %2, (%1)", "amoswap.%w %d, %2, (%1)", "amoadd.%w %d, %2, (%1)",
    "amoxor.%w %d, %2, (%1)", "amoand.%w %d, %2, (%1)", "amoor.%w %d, %2, (%1)",
    "amomin.%w %d, %2, (%1)", "amomax.%w %d, %2, (%1)", "amominu.%w %d, %2, (%1)",
    "amomaxu.%w %d, %2, (%1)",
    "fl%w %D, %i(%1)", "fs%w %B, %i(%1)", "fmadd.%f %D, %A, %B, %C", "fmsub.%f %D, %A, %B, %C",
    "fnmsub.%f %D, %A, %B, %C", "fnmadd.%f %D, %A, %B, %C", "fadd.%f %D, %A, %B",
    "fsub.%f %D, %A, %B", "fmul.%f %D, %A, %B", "fdiv.%f %D, %A, %B", "fsqrt.%f %D, %A",
    "fsgnj.%f %D, %A, %B", "fsgnjn.%f %D, %A, %B", "fsgnjx.%f %D, %A, %B", "fmin.%f %D, %A, %B",
    "fmax.%f %D, %A, %B", "feq.%f %d, %A, %B", "flt.%f %d, %A, %B", "fle.%f %d, %A, %B",
    "fclass.%f %d, %A", "fmv.x.%w %d, %A", "fmv.%w.x %D, %1",
    "fcvt.w.%f %d, %A", "fcvt.wu.%f %d, %A", "fcvt.l.%f %d, %A", "fcvt.lu.%f %d, %A",
    "fcvt.%f.w %D, %1", "fcvt.%f.wu %D, %1", "fcvt.%f.l %D, %1", "fcvt.%f.lu %D, %1",
    "fcvt.%f.%o %D, %A",
};

constexpr std::string_view kIntegerNames[]{
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6"};
constexpr std::string_view kFloatNames[]{
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2",
    "fa3", "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9",
    "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
// clang-format on

static_assert(std::size(kForms) == static_cast<size_t>(riscv::Opcode::kFcvtFromFloat) + 1);

std::string_view form_of(const riscv::Instruction& instruction) {
    return kForms[static_cast<size_t>(instruction.opcode)];
}

std::string operand_text(char code, const riscv::Instruction& instruction, uint64_t pc) {
    const bool is_double = instruction.width == sizeof(double);
    switch (code) {
        case 'd': return std::string(kIntegerNames[instruction.rd]);
        case '1': return std::string(kIntegerNames[instruction.rs1]);
        case '2': return std::string(kIntegerNames[instruction.rs2]);
        case 'D': return std::string(kFloatNames[instruction.rd]);
        case 'A': return std::string(kFloatNames[instruction.rs1]);
        case 'B': return std::string(kFloatNames[instruction.rs2]);
        case 'C': return std::string(kFloatNames[instruction.rs3]);
        case 'i': return std::to_string(instruction.immediate);
        case 'u': return fmt::format("{:#x}", static_cast<uint32_t>(instruction.immediate) >> 12);
        case 't': return fmt::format("{:#x}", pc + instruction.immediate);
        case 'c': return fmt::format("{:#x}", instruction.immediate);
        case 'z': return std::to_string(instruction.rs1);
        case 'w': return is_double ? "d" : "w";
        case 'f': return is_double ? "d" : "s";
        default: return is_double ? "s" : "d";
    }
}

}  // namespace

std::string disassemble(const riscv::Instruction& instruction, uint64_t pc) {
    const std::string_view form = form_of(instruction);
    std::string text;
    for (size_t at = 0; at < form.size(); ++at) {
        if (form[at] == '%') {
            text += operand_text(form[++at], instruction, pc);
        } else {
            text += form[at];
        }
    }
    return text;
}

RegisterFile destination_of(const riscv::Instruction& instruction) {
    const auto has = [form = form_of(instruction)](std::string_view code) {
        return form.find(code) != std::string_view::npos;
    };
    if (has("%D")) {
        return RegisterFile::kFloat;
    }
    return has("%d") && instruction.rd != riscv::kZero ? RegisterFile::kInteger
                                                       : RegisterFile::kNone;
}

std::string_view register_name(RegisterFile file, unsigned number) {
    return file == RegisterFile::kFloat ? kFloatNames[number] : kIntegerNames[number];
}

}  // namespace maia::trace
