#include "models/cpu/instruction.hpp"

#include <array>

#include "models/cpu/encoding.hpp"

namespace maia::riscv {
namespace {

using enum Opcode;

/// The opcodes that a three-bit field chooses between. Those left out are illegal.
using Choice = std::array<Opcode, 8>;

Opcode by_funct3(Encoding inst, const Choice& choice) {
    return choice[inst(14, 12)];
}

Instruction r_type(Encoding inst, Opcode opcode, int width = 0) {
    return make_instruction(opcode, inst(11, 7), inst(19, 15), inst(24, 20), 0, width);
}

Instruction i_type(Encoding inst, Opcode opcode, int width = 0) {
    const int32_t immediate = inst.sign(31, 11) | inst(30, 20);
    return make_instruction(opcode, inst(11, 7), inst(19, 15), 0, immediate, width);
}

Instruction s_type(Encoding inst, Opcode opcode, int width) {
    const int32_t immediate = inst.sign(31, 11) | inst(30, 25, 5) | inst(11, 7);
    return make_instruction(opcode, 0, inst(19, 15), inst(24, 20), immediate, width);
}

Instruction b_type(Encoding inst, Opcode opcode) {
    const int32_t offset = inst.sign(31, 12) | inst(7, 7, 11) | inst(30, 25, 5) | inst(11, 8, 1);
    return make_instruction(opcode, 0, inst(19, 15), inst(24, 20), offset);
}

Instruction u_type(Encoding inst, Opcode opcode) {
    return make_instruction(opcode, inst(11, 7), 0, 0, inst(31, 12, 12));
}

Instruction j_type(Encoding inst, Opcode opcode) {
    const int32_t offset =
        inst.sign(31, 20) | inst(19, 12, 12) | inst(20, 20, 11) | inst(30, 21, 1);
    return make_instruction(opcode, inst(11, 7), 0, 0, offset);
}

/// A shift by an immediate of `amount_bits` bits; the bits above it say which shift.
Instruction shift(Encoding inst, int amount_bits, Opcode left, Opcode right, Opcode arithmetic) {
    const bool is_left = inst(14, 12) == 1;
    if (inst(31, 31) != 0 || inst(29, 20 + amount_bits) != 0 || (is_left && inst(30, 30) != 0)) {
        return {};
    }
    const Opcode opcode = is_left ? left : inst(30, 30) != 0 ? arithmetic : right;
    return make_instruction(opcode, inst(11, 7), inst(19, 15), 0, inst(19 + amount_bits, 20));
}

Instruction register_operation(Encoding inst, const Choice& base, const Choice& alternate,
                               const Choice& multiply) {
    switch (inst(31, 25)) {
        case 0b0000000: return r_type(inst, by_funct3(inst, base));
        case 0b0100000: return r_type(inst, by_funct3(inst, alternate));
        case 0b0000001: return r_type(inst, by_funct3(inst, multiply));
        default: return {};
    }
}

Opcode atomic_opcode(Encoding inst) {
    switch (inst(31, 27)) {
        case 0b00010: return inst(24, 20) == 0 ? kLr : kIllegal;
        case 0b00011: return kSc;
        case 0b00001: return kAmoswap;
        case 0b00000: return kAmoadd;
        case 0b00100: return kAmoxor;
        case 0b01100: return kAmoand;
        case 0b01000: return kAmoor;
        case 0b10000: return kAmomin;
        case 0b10100: return kAmomax;
        case 0b11000: return kAmominu;
        case 0b11100: return kAmomaxu;
        default: return kIllegal;
    }
}

Opcode float_opcode(Encoding inst) {
    const int rs2 = inst(24, 20);
    const auto by_rs2 = [rs2](const Choice& choice) { return rs2 < 8 ? choice[rs2] : kIllegal; };
    switch (inst(31, 27)) {
        case 0b00000: return kFadd;
        case 0b00001: return kFsub;
        case 0b00010: return kFmul;
        case 0b00011: return kFdiv;
        case 0b01011: return by_rs2({kFsqrt});
        case 0b00100: return by_funct3(inst, {kFsgnj, kFsgnjn, kFsgnjx});
        case 0b00101: return by_funct3(inst, {kFmin, kFmax});
        case 0b10100: return by_funct3(inst, {kFle, kFlt, kFeq});
        case 0b01000: return rs2 == 1 - inst(25, 25) ? kFcvtFromFloat : kIllegal;
        case 0b11000: return by_rs2({kFcvtToW, kFcvtToWu, kFcvtToL, kFcvtToLu});
        case 0b11010: return by_rs2({kFcvtFromW, kFcvtFromWu, kFcvtFromL, kFcvtFromLu});
        case 0b11100: return by_rs2({by_funct3(inst, {kFmvToX, kFclass})});
        case 0b11110: return by_rs2({by_funct3(inst, {kFmvFromX})});
        default: return kIllegal;
    }
}

Instruction float_operation(Encoding inst, Opcode opcode) {
    if (inst(26, 26) != 0) {  // Half or quad precision.
        return {};
    }
    Instruction result = r_type(inst, opcode, 4 << inst(25, 25));
    result.rs3 = inst(31, 27);
    result.rounding = inst(14, 12);
    return result;
}

Instruction system(Encoding inst) {
    switch (inst.bits) {
        case 0x00000073: return {kEcall};
        case 0x00100073: return {kEbreak};
        case 0x30200073: return {kMret};
        case 0x10500073: return {kWfi};
        default: break;
    }
    const Opcode opcode =
        by_funct3(inst, {kIllegal, kCsrrw, kCsrrs, kCsrrc, kIllegal, kCsrrwi, kCsrrsi, kCsrrci});
    return make_instruction(opcode, inst(11, 7), inst(19, 15), 0, inst(31, 20));
}

Instruction decode_full(Encoding inst) {
    constexpr Opcode kNone = kIllegal;
    const int width = 1 << inst(13, 12);
    const bool word_or_double = inst(14, 13) == 1;
    const bool is_shift = inst(13, 12) == 1;
    switch (inst(6, 2)) {
        case 0b01101: return u_type(inst, kLui);
        case 0b00101: return u_type(inst, kAuipc);
        case 0b11011: return j_type(inst, kJal);
        case 0b11001: return i_type(inst, by_funct3(inst, {kJalr}));
        case 0b11000:
            return b_type(inst,
                          by_funct3(inst, {kBeq, kBne, kNone, kNone, kBlt, kBge, kBltu, kBgeu}));
        case 0b00000:
            return i_type(inst, by_funct3(inst, {kLb, kLh, kLw, kLd, kLbu, kLhu, kLwu}), width);
        case 0b01000: return s_type(inst, by_funct3(inst, {kSb, kSh, kSw, kSd}), width);
        case 0b00100:
            return is_shift ? shift(inst, 6, kSlli, kSrli, kSrai)
                            : i_type(inst, by_funct3(inst, {kAddi, kNone, kSlti, kSltiu, kXori,
                                                            kNone, kOri, kAndi}));
        case 0b00110:
            return is_shift ? shift(inst, 5, kSlliw, kSrliw, kSraiw)
                            : i_type(inst, by_funct3(inst, {kAddiw}));
        case 0b01100:
            return register_operation(inst, {kAdd, kSll, kSlt, kSltu, kXor, kSrl, kOr, kAnd},
                                      {kSub, kNone, kNone, kNone, kNone, kSra},
                                      {kMul, kMulh, kMulhsu, kMulhu, kDiv, kDivu, kRem, kRemu});
        case 0b01110:
            return register_operation(inst, {kAddw, kSllw, kNone, kNone, kNone, kSrlw},
                                      {kSubw, kNone, kNone, kNone, kNone, kSraw},
                                      {kMulw, kNone, kNone, kNone, kDivw, kDivuw, kRemw, kRemuw});
        case 0b00011: return {by_funct3(inst, {kFence, kFenceI})};
        case 0b11100: return system(inst);
        case 0b01011: return r_type(inst, word_or_double ? atomic_opcode(inst) : kNone, width);
        case 0b00001: return i_type(inst, word_or_double ? kFload : kNone, width);
        case 0b01001: return s_type(inst, word_or_double ? kFstore : kNone, width);
        case 0b10000: return float_operation(inst, kFmadd);
        case 0b10001: return float_operation(inst, kFmsub);
        case 0b10010: return float_operation(inst, kFnmsub);
        case 0b10011: return float_operation(inst, kFnmadd);
        case 0b10100: return float_operation(inst, float_opcode(inst));
        default: return {};
    }
}

}  // namespace

Instruction decode(uint32_t bits) {
    const unsigned length = instruction_length(bits);
    const Encoding inst{length == 4 ? bits : bits & 0xffff};
    Instruction result = length == 4 ? decode_full(inst) : decode_compressed(inst);
    result.length = length;
    result.bits = inst.bits;
    return result;
}

}  // namespace maia::riscv
