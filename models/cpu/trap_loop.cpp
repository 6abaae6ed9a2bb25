#include "models/cpu/trap_loop.hpp"

namespace maia::riscv {
namespace {

/// A handler that has run this many instructions has left by some other way than `mret`.
constexpr uint64_t kLongestHandler = 100'000;
constexpr uint32_t kIdenticalLaps = 16;

}  // namespace

void TrapLoop::on_trap(const Trap& trap, uint64_t registers, uint64_t retired) {
    const bool retried = !open && retired == retired_at_last && trap == last;
    const bool nested = retried || (open && retired - retired_at_last < kLongestHandler);
    const bool lap = nested && trap.cause == last.cause && trap.pc == last.pc;
    const bool unchanged = !progressed && registers == registers_at_last;
    if (retried ? unchanged : lap && watching(retired) && (!decided || unchanged)) {
        // A lap that tries a new address may be a search for one that works: allow it far longer.
        // So may a handler that decides to try again be waiting for a write to its RAM.
        futility += trap == last && !(retried && decided) ? kPatience / kIdenticalLaps : 1;
    } else {
        futility = 0;
    }
    if (!nested) {
        first = trap;
    }
    last = trap;
    registers_at_last = registers;
    retired_at_last = retired;
    open = true;
    repeating = lap;
    decided = progressed = false;
}

}  // namespace maia::riscv
