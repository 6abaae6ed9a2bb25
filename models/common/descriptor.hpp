// What holds for the descriptors of every engine. Free of SystemC.
#pragma once

#include <maia/regs/descriptor.h>

#include <algorithm>

namespace maia {

inline bool is_all_zero(const maia_operand& operand) {
    return operand.address == 0 &&
           std::ranges::all_of(operand.stride, [](uint64_t stride) { return stride == 0; });
}

/// What only the TTU and the TVP use is reserved in all other descriptors.
inline bool reserved_fields_are_zero(const maia_descriptor& descriptor) {
    const bool computes = descriptor.opcode >= MAIA_OPCODE_MATMUL;
    const unsigned modes = MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm | MAIA_DESCRIPTOR__MODE__ADD_bm |
                           (computes ? MAIA_DESCRIPTOR__MODE__CAUSAL_bm : 0);
    return (descriptor.flags & ~MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm) == 0 &&
           (descriptor.mode & ~modes) == 0 &&
           std::ranges::all_of(descriptor.reserved, [](uint8_t byte) { return byte == 0; }) &&
           (computes || (descriptor.second_type == 0 && descriptor.second_lane == 0 &&
                         is_all_zero(descriptor.second)));
}

}  // namespace maia
