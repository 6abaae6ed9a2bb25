// The bytes of operands that descriptors move, by the level that they cross.
#pragma once

#include <cstdint>

namespace maia::llm {

struct Traffic {
    uint64_t tile = 0;     ///< Between a TTU or TVP and its SRAM.
    uint64_t on_chip = 0;  ///< From SRAM to SRAM within an XPU.
    uint64_t hbm = 0;      ///< Read from or written to HBM.
    uint64_t pair = 0;     ///< To the partner XPU.
    uint64_t fabric = 0;   ///< To another pair, through the switch.
    uint64_t host = 0;     ///< Over PCIe.

    Traffic& operator+=(const Traffic& other) {
        tile += other.tile;
        on_chip += other.on_chip;
        hbm += other.hbm;
        pair += other.pair;
        fabric += other.fabric;
        host += other.host;
        return *this;
    }
};

}  // namespace maia::llm
