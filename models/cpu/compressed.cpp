// The C extension: each 16-bit instruction as the 32-bit one that it abbreviates.

#include <array>

#include "models/cpu/encoding.hpp"

namespace maia::riscv {
namespace {

using enum Opcode;

Instruction immediate(Opcode opcode, int rd, int rs1, int32_t value) {
    return make_instruction(opcode, rd, rs1, 0, value);
}

Instruction load(Opcode opcode, int width, int rd, int base, int32_t offset) {
    return make_instruction(opcode, rd, base, 0, offset, width);
}

Instruction store(Opcode opcode, int width, int source, int base, int32_t offset) {
    return make_instruction(opcode, 0, base, source, offset, width);
}

Instruction reserved_if(bool reserved, const Instruction& otherwise) {
    return reserved ? Instruction{} : otherwise;
}

Instruction quadrant0(Encoding inst) {
    const int data = 8 + inst(4, 2);
    const int base = 8 + inst(9, 7);
    const int32_t word_offset = inst(12, 10, 3) | inst(6, 6, 2) | inst(5, 5, 6);
    const int32_t double_offset = inst(12, 10, 3) | inst(6, 5, 6);
    switch (inst(15, 13)) {
        case 0b000: {  // c.addi4spn
            const int32_t value = inst(12, 11, 4) | inst(10, 7, 6) | inst(6, 6, 2) | inst(5, 5, 3);
            return reserved_if(value == 0, immediate(kAddi, data, kSp, value));
        }
        case 0b001: return load(kFload, 8, data, base, double_offset);
        case 0b010: return load(kLw, 4, data, base, word_offset);
        case 0b011: return load(kLd, 8, data, base, double_offset);
        case 0b101: return store(kFstore, 8, data, base, double_offset);
        case 0b110: return store(kSw, 4, data, base, word_offset);
        case 0b111: return store(kSd, 8, data, base, double_offset);
        default: return {};
    }
}

Instruction arithmetic(Encoding inst) {
    constexpr std::array<Opcode, 8> kOperations{kSub, kXor, kOr, kAnd, kSubw, kAddw};
    const int rd = 8 + inst(9, 7);
    switch (inst(11, 10)) {
        case 0b00: return immediate(kSrli, rd, rd, inst(12, 12, 5) | inst(6, 2));
        case 0b01: return immediate(kSrai, rd, rd, inst(12, 12, 5) | inst(6, 2));
        case 0b10: return immediate(kAndi, rd, rd, inst.sign(12, 5) | inst(6, 2));
        default:
            return make_instruction(kOperations[inst(12, 12, 2) | inst(6, 5)], rd, rd,
                                    8 + inst(4, 2));
    }
}

Instruction quadrant1(Encoding inst) {
    const int rd = inst(11, 7);
    const int32_t value = inst.sign(12, 5) | inst(6, 2);
    switch (inst(15, 13)) {
        case 0b000: return immediate(kAddi, rd, rd, value);
        case 0b001: return reserved_if(rd == kZero, immediate(kAddiw, rd, rd, value));
        case 0b010: return immediate(kAddi, rd, kZero, value);
        case 0b011:
            if (rd == kSp) {  // c.addi16sp
                const int32_t step = inst.sign(12, 9) | inst(6, 6, 4) | inst(5, 5, 6) |
                                     inst(4, 3, 7) | inst(2, 2, 5);
                return reserved_if(step == 0, immediate(kAddi, kSp, kSp, step));
            }
            return reserved_if(value == 0, immediate(kLui, rd, kZero, value * (1 << 12)));
        case 0b100: return arithmetic(inst);
        case 0b101:
            return immediate(kJal, kZero, kZero,
                             inst.sign(12, 11) | inst(11, 11, 4) | inst(10, 9, 8) | inst(8, 8, 10) |
                                 inst(7, 7, 6) | inst(6, 6, 7) | inst(5, 3, 1) | inst(2, 2, 5));
        default:
            return immediate(
                inst(13, 13) == 0 ? kBeq : kBne, kZero, 8 + inst(9, 7),
                inst.sign(12, 8) | inst(11, 10, 3) | inst(6, 5, 6) | inst(4, 3, 1) | inst(2, 2, 5));
    }
}

/// c.mv, c.add, c.jr, c.jalr and c.ebreak.
Instruction jump_or_add(Encoding inst) {
    const int rd = inst(11, 7);
    const int rs2 = inst(6, 2);
    const bool second_form = inst(12, 12) != 0;
    if (rs2 != kZero) {
        return second_form ? make_instruction(kAdd, rd, rd, rs2) : immediate(kAddi, rd, rs2, 0);
    }
    if (rd != kZero) {
        return immediate(kJalr, second_form ? kRa : kZero, rd, 0);
    }
    return {second_form ? kEbreak : kIllegal};
}

Instruction quadrant2(Encoding inst) {
    const int rd = inst(11, 7);
    const int rs2 = inst(6, 2);
    const int32_t load_word = inst(12, 12, 5) | inst(6, 4, 2) | inst(3, 2, 6);
    const int32_t load_double = inst(12, 12, 5) | inst(6, 5, 3) | inst(4, 2, 6);
    const int32_t store_word = inst(12, 9, 2) | inst(8, 7, 6);
    const int32_t store_double = inst(12, 10, 3) | inst(9, 7, 6);
    switch (inst(15, 13)) {
        case 0b000: return immediate(kSlli, rd, rd, inst(12, 12, 5) | inst(6, 2));
        case 0b001: return load(kFload, 8, rd, kSp, load_double);
        case 0b010: return reserved_if(rd == kZero, load(kLw, 4, rd, kSp, load_word));
        case 0b011: return reserved_if(rd == kZero, load(kLd, 8, rd, kSp, load_double));
        case 0b100: return jump_or_add(inst);
        case 0b101: return store(kFstore, 8, rs2, kSp, store_double);
        case 0b110: return store(kSw, 4, rs2, kSp, store_word);
        default: return store(kSd, 8, rs2, kSp, store_double);
    }
}

}  // namespace

Instruction decode_compressed(Encoding inst) {
    switch (inst(1, 0)) {
        case 0: return quadrant0(inst);
        case 1: return quadrant1(inst);
        default: return quadrant2(inst);
    }
}

}  // namespace maia::riscv
