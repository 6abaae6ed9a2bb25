// What the decoders of 32-bit and of compressed instructions share.

#pragma once

#include <cstdint>

#include "models/cpu/instruction.hpp"

namespace maia::riscv {

/// An instruction's bits, read in the notation of the specification.
struct Encoding {
    uint32_t bits;

    /// inst[high:low], moved to bit `to`.
    constexpr int32_t operator()(int high, int low, int to = 0) const {
        return static_cast<int32_t>((bits >> low & ((1U << (high - low + 1)) - 1)) << to);
    }

    /// inst[bit], as the sign of an immediate whose top bit is `to`.
    constexpr int32_t sign(int bit, int to) const { return -(*this)(bit, bit) * (1 << to); }
};

constexpr Instruction make_instruction(Opcode opcode, int rd, int rs1, int rs2,
                                       int32_t immediate = 0, int width = 0) {
    return {.opcode = opcode,
            .rd = static_cast<uint8_t>(rd),
            .rs1 = static_cast<uint8_t>(rs1),
            .rs2 = static_cast<uint8_t>(rs2),
            .immediate = immediate,
            .width = static_cast<uint8_t>(width)};
}

Instruction decode_compressed(Encoding inst);

}  // namespace maia::riscv
