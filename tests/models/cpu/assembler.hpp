// The few 32-bit instructions that the processor's unit tests are written in, encoded from the
// specification's tables and with no help from the decoder.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace maia::assembler {

using Program = std::vector<uint32_t>;

inline std::span<const uint8_t> bytes_of(const Program& program) {
    return {reinterpret_cast<const uint8_t*>(program.data()), 4 * program.size()};
}

// clang-format off
enum Reg : uint32_t { zero, ra, sp, gp, tp, t0, t1, t2, s0, s1, a0, a1, a2, a3, a4, a5 };

enum CsrNumber : uint32_t {
    fflags = 0x001, frm = 0x002, satp = 0x180, mstatus = 0x300, misa = 0x301, medeleg = 0x302,
    mie = 0x304, mtvec = 0x305, mcounteren = 0x306, mcountinhibit = 0x320, mscratch = 0x340,
    mepc = 0x341, mcause = 0x342, mip = 0x344, pmpcfg0 = 0x3a0, pmpcfg1 = 0x3a1, pmpaddr0 = 0x3b0,
    tselect = 0x7a0, tdata1 = 0x7a1, mcycle = 0xb00, minstret = 0xb02, cycle = 0xc00,
    time_csr = 0xc01, instret = 0xc02, mhartid = 0xf14,
};

constexpr uint32_t r_type(uint32_t funct7, uint32_t funct3, uint32_t opcode, uint32_t rd,
                          uint32_t rs1, uint32_t rs2) {
    return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}
constexpr uint32_t i_type(uint32_t funct3, uint32_t opcode, Reg rd, Reg rs1, uint32_t imm) {
    return imm << 20 | r_type(0, funct3, opcode, rd, rs1, 0);
}
constexpr uint32_t s_type(uint32_t funct3, Reg source, uint32_t offset, Reg base) {
    return r_type(offset >> 5, funct3, 0x23, offset & 31, base, source);
}
constexpr uint32_t b_type(uint32_t funct3, Reg a, Reg b, uint32_t offset) {
    return r_type((offset >> 6 & 64) | (offset >> 5 & 63), funct3, 0x63,
                  (offset & 30) | (offset >> 11 & 1), a, b);
}

constexpr uint32_t addi(Reg rd, Reg rs, int imm)        { return i_type(0, 0x13, rd, rs, imm); }
constexpr uint32_t li(Reg rd, int imm)                  { return addi(rd, zero, imm); }
constexpr uint32_t slli(Reg rd, Reg rs, int amount)     { return i_type(1, 0x13, rd, rs, amount); }
constexpr uint32_t lui(Reg rd, uint32_t upper)          { return upper << 12 | rd << 7 | 0x37; }
constexpr uint32_t auipc(Reg rd, uint32_t upper)        { return upper << 12 | rd << 7 | 0x17; }
constexpr uint32_t lw(Reg rd, int offset, Reg base)     { return i_type(2, 0x03, rd, base, offset); }
constexpr uint32_t ld(Reg rd, int offset, Reg base)     { return i_type(3, 0x03, rd, base, offset); }
constexpr uint32_t sw(Reg rs, int offset, Reg base)     { return s_type(2, rs, offset, base); }
constexpr uint32_t sd(Reg rs, int offset, Reg base)     { return s_type(3, rs, offset, base); }
constexpr uint32_t beq(Reg a, Reg b, int offset)        { return b_type(0, a, b, offset); }
constexpr uint32_t bne(Reg a, Reg b, int offset)        { return b_type(1, a, b, offset); }
constexpr uint32_t jalr(Reg rd, Reg base)               { return i_type(0, 0x67, rd, base, 0); }
constexpr uint32_t csrr(Reg rd, uint32_t csr)           { return i_type(2, 0x73, rd, zero, csr); }
constexpr uint32_t csrw(uint32_t csr, Reg rs)           { return i_type(1, 0x73, zero, rs, csr); }
constexpr uint32_t csrs(uint32_t csr, Reg rs)           { return i_type(2, 0x73, zero, rs, csr); }
constexpr uint32_t lr_d(Reg rd, Reg base)               { return r_type(8, 3, 0x2f, rd, base, 0); }
constexpr uint32_t sc_d(Reg rd, Reg rs, Reg base)       { return r_type(12, 3, 0x2f, rd, base, rs); }
constexpr uint32_t amoadd_d(Reg rd, Reg rs, Reg base)   { return r_type(0, 3, 0x2f, rd, base, rs); }
constexpr uint32_t fadd_d(int rd, int a, int b, int rm) { return r_type(1, rm, 0x53, rd, a, b); }
// clang-format on

/// A jump that is a branch always taken.
constexpr uint32_t jump(int offset) {
    return beq(zero, zero, offset);
}

constexpr uint32_t kNop = 0x00000013;
constexpr uint32_t kEcall = 0x00000073;
constexpr uint32_t kEbreak = 0x00100073;
constexpr uint32_t kMret = 0x30200073;
constexpr uint32_t kWfi = 0x10500073;
constexpr uint32_t kIllegal = 0xffffffff;

}  // namespace maia::assembler
