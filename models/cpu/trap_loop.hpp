// Tells a hart that is stuck in its trap handler from firmware that handles many faults.
//
// A lap runs from a trap to the same trap again, with no `mret` between. It is futile if it could
// not have gone another way: it held no branch or indirect jump, or it changed nothing except the
// stack pointer. An `mret` straight back into the same trap is a lap too, futile if it changed
// nothing; the hart marks it by moving `retired_at_last` up to the `mret`.

#pragma once

#include <cstdint>

#include "models/cpu/instruction.hpp"
#include "models/cpu/privileged.hpp"

namespace maia::riscv {

struct TrapLoop {
    /// `registers` is a digest of all but the stack pointer; `retired` counts instructions.
    void on_trap(const Trap& trap, uint64_t registers, uint64_t retired);
    /// The handler returned, or enabled interrupts again.
    void on_handled() { open = repeating = false; }

    /// While this holds, the hart reports each instruction, and each thing that it changes or
    /// learns: a store of new bytes, an access outside its RAM, a read of a counter.
    bool watching(uint64_t retired) const {
        return repeating && retired - retired_at_last < kLongestLap;
    }
    void on_instruction(Opcode opcode) { decided |= is_branch(opcode) || opcode == Opcode::kJalr; }
    void on_progress() { progressed = true; }

    bool locked_up() const { return futility >= kPatience; }

    static constexpr uint64_t kLongestLap = 4096;
    static constexpr uint32_t kPatience = 1 << 16;

    Trap first;  ///< The trap that began it all.
    Trap last;
    uint64_t registers_at_last = 0;
    uint64_t retired_at_last = 0;
    uint32_t futility = 0;
    bool open = false;  ///< A trap has been taken and not yet handled.
    bool repeating = false;
    bool decided = false;
    bool progressed = false;
};

}  // namespace maia::riscv
