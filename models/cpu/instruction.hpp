// The RV64GC decoder: bits in, operation and operands out. It knows nothing of a hart's state or
// of how instructions are run. A compressed instruction decodes as the one that it abbreviates.

#pragma once

#include <cstdint>

namespace maia::riscv {

/// Atomic and floating-point operations have one opcode for both sizes: see Instruction::width.
// clang-format off
enum class Opcode : uint8_t {
    kIllegal,
    kLui, kAuipc, kJal, kJalr,
    kBeq, kBne, kBlt, kBge, kBltu, kBgeu,
    kLb, kLh, kLw, kLd, kLbu, kLhu, kLwu, kSb, kSh, kSw, kSd,
    kAddi, kSlti, kSltiu, kXori, kOri, kAndi, kSlli, kSrli, kSrai,
    kAdd, kSub, kSll, kSlt, kSltu, kXor, kSrl, kSra, kOr, kAnd,
    kAddiw, kSlliw, kSrliw, kSraiw, kAddw, kSubw, kSllw, kSrlw, kSraw,
    kFence, kFenceI, kEcall, kEbreak, kMret, kWfi,
    kCsrrw, kCsrrs, kCsrrc, kCsrrwi, kCsrrsi, kCsrrci,
    kMul, kMulh, kMulhsu, kMulhu, kDiv, kDivu, kRem, kRemu, kMulw, kDivw, kDivuw, kRemw, kRemuw,
    kLr, kSc, kAmoswap, kAmoadd, kAmoxor, kAmoand, kAmoor, kAmomin, kAmomax, kAmominu, kAmomaxu,
    kFload, kFstore, kFmadd, kFmsub, kFnmsub, kFnmadd, kFadd, kFsub, kFmul, kFdiv, kFsqrt,
    kFsgnj, kFsgnjn, kFsgnjx, kFmin, kFmax, kFeq, kFlt, kFle, kFclass, kFmvToX, kFmvFromX,
    kFcvtToW, kFcvtToWu, kFcvtToL, kFcvtToLu, kFcvtFromW, kFcvtFromWu, kFcvtFromL, kFcvtFromLu,
    kFcvtFromFloat,
};
// clang-format on

/// The integer registers that the hardware or a calling convention gives a meaning.
enum Register : uint8_t { kZero = 0, kRa = 1, kSp = 2, kA0 = 10, kA1 = 11 };

/// The value of Instruction::rounding that defers to the `frm` CSR.
inline constexpr uint8_t kDynamicRounding = 7;

struct Instruction {
    Opcode opcode = Opcode::kIllegal;
    uint8_t rd = 0;
    uint8_t rs1 = 0;  ///< Also the immediate of csrrwi, csrrsi and csrrci.
    uint8_t rs2 = 0;
    int32_t immediate = 0;  ///< Sign-extended and scaled; the CSR's number in a CSR instruction.
    uint8_t width = 0;      ///< Bytes in the memory or floating-point operand.
    uint8_t rs3 = 0;
    uint8_t rounding = 0;
    uint8_t length = 0;  ///< Bytes in the instruction.
    uint32_t bits = 0;   ///< The instruction as it was fetched.
};

/// The bytes in the instruction that starts with these bits.
constexpr unsigned instruction_length(uint32_t bits) {
    return (bits & 3) == 3 ? 4 : 2;
}

/// Decodes the instruction in the low 16 or 32 bits. Reserved encodings give Opcode::kIllegal.
Instruction decode(uint32_t bits);

constexpr bool is_branch(Opcode opcode) {
    return opcode >= Opcode::kBeq && opcode <= Opcode::kBgeu;
}

constexpr bool is_load(Opcode opcode) {
    return (opcode >= Opcode::kLb && opcode <= Opcode::kLwu) || opcode == Opcode::kFload;
}

constexpr bool is_store(Opcode opcode) {
    return (opcode >= Opcode::kSb && opcode <= Opcode::kSd) || opcode == Opcode::kFstore;
}

constexpr bool is_atomic(Opcode opcode) {
    return opcode >= Opcode::kLr && opcode <= Opcode::kAmomaxu;
}

constexpr bool is_csr_access(Opcode opcode) {
    return opcode >= Opcode::kCsrrw && opcode <= Opcode::kCsrrci;
}

constexpr bool is_floating_point(Opcode opcode) {
    return opcode >= Opcode::kFload;
}

/// Whether the bytes after such an instruction may well be something other than code.
constexpr bool ends_block(Opcode opcode) {
    using enum Opcode;
    return opcode == kJal || opcode == kJalr || opcode == kMret || opcode == kEcall ||
           opcode == kEbreak || opcode == kIllegal;
}

}  // namespace maia::riscv
