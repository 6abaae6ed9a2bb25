// What a hart does for a debugger. None of it changes a result or a cycle.

#include <algorithm>
#include <bit>

#include "models/cpu/hart.hpp"

namespace maia::riscv {

void Hart::attach(HartDebugger* debugger) {
    debugger_ = debugger;
    pause_at({});
    pause_from(UINT64_MAX);
    show_ram_accesses(false, false);
}

void Hart::pause_at(std::vector<uint64_t> addresses) {
    if (!std::ranges::all_of(addresses, [this](uint64_t each) { return is_pause(each); })) {
        forget_code();
    }
    pauses_ = std::move(addresses);
}

void Hart::show_ram_accesses(bool reads, bool writes) {
    shows_reads_ = reads;
    shows_writes_ = writes;
    close_windows();
}

bool Hart::is_pause(uint64_t address) const {
    return std::ranges::find(pauses_, address) != pauses_.end();
}

Hart::Outcome Hart::run_debugged() {
    const uint64_t pc = path_.pc;
    if (path_.clock >= pause_cycle_ || is_pause(pc)) {
        // Else other cores would run while the debugger, with its breakpoint lifted, steps over it.
        if (next_must_wait()) {
            return Outcome::kAbandoned;
        }
        debugger_->before_instruction();
        if (path_.pc != pc) {
            return Outcome::kRepeated;
        }
    }
    const bool runs_freely = path_.clock < pause_cycle_ && !is_pause(pc);
    const Outcome outcome = run_chain(runs_freely ? pause_cycle_ - path_.clock : 1);
    if (outcome != Outcome::kAbandoned && path_.clock >= pause_cycle_) {
        debugger_->after_instruction();
    }
    return outcome;
}

/// Whether the next instruction would get as far as `refuse`, and be abandoned there.
bool Hart::next_must_wait() {
    std::array<uint8_t, sizeof(uint32_t)> bytes{};
    size_t size = read_code(path_.pc, bytes);
    size += size == 2 ? read_code(path_.pc + 2, std::span(bytes).subspan(2)) : 0;
    const Instruction next = decode(std::bit_cast<uint32_t>(bytes));
    const Opcode opcode = next.opcode;
    const bool only_reads = is_load(opcode) || opcode == Opcode::kLr;
    const uint64_t address = path_.x[next.rs1] + (is_atomic(opcode) ? 0 : next.immediate);
    if (size < next.length || !(only_reads || is_store(opcode) || is_atomic(opcode)) ||
        (is_floating_point(opcode) && path_.status.fs == FloatStatus::kOff) ||
        (is_atomic(opcode) && address % next.width != 0)) {
        return false;
    }
    const Permission permission = only_reads         ? Permission::kRead
                                  : is_store(opcode) ? Permission::kWrite
                                                     : Permission::kReadWrite;
    const auto permitted = path_.pmp.permitted_around(address, permission, path_.data_privilege());
    return permitted && permitted->holds(address, next.width) && bus_.must_wait(address);
}

}  // namespace maia::riscv
