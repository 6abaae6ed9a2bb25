#include "platform/debug/unwinder.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <memory>
#include <span>

namespace maia {

namespace {

std::optional<uint64_t> register_of(const StackFrame& frame, uint64_t number) {
    return number < frame.x.size() ? frame.x[number] : std::nullopt;
}

/// libdw gives each rule as an expression. Compilers for RISC-V use only these few.
std::optional<uint64_t> follow_rule(std::span<const Dwarf_Op> rule, const StackFrame& frame,
                                    Address frame_address, const ReadStack& read) {
    if (rule.size() == 1 && rule[0].atom == DW_OP_regx) {
        return register_of(frame, rule[0].number);
    }
    if (rule[0].atom != DW_OP_call_frame_cfa) {
        return std::nullopt;
    }
    for (const Dwarf_Op& step : rule.subspan(1)) {
        if (step.atom != DW_OP_plus_uconst) {
            return step.atom == DW_OP_stack_value ? std::optional(frame_address) : std::nullopt;
        }
        frame_address += step.number;
    }
    return read(frame_address);
}

}  // namespace

std::optional<StackFrame> unwind(Dwarf_CFI* table, const StackFrame& frame, const ReadStack& read) {
    Dwarf_Frame* rules = nullptr;
    if (dwarf_cfi_addrframe(table, frame.pc, &rules) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(rules, std::free);
    Dwarf_Op* rule = nullptr;
    size_t length = 0;
    if (dwarf_frame_cfa(rules, &rule, &length) != 0 || length != 1 || rule->atom != DW_OP_bregx) {
        return std::nullopt;
    }
    // Without the base, a leaf function's caller can still be found.
    const std::optional<uint64_t> base = register_of(frame, rule->number);
    const Address frame_address = base ? *base + rule->number2 : 0;

    StackFrame caller = frame;
    for (size_t number = 0; number < caller.x.size(); ++number) {
        std::array<Dwarf_Op, 3> room{};
        if (dwarf_frame_register(rules, static_cast<int>(number), room.data(), &rule, &length) !=
            0) {
            return std::nullopt;
        }
        if (length != 0) {
            caller.x[number] = follow_rule({rule, length}, frame, frame_address, read);
        }
    }
    const uint64_t link =
        register_of(caller, dwarf_frame_info(rules, nullptr, nullptr, nullptr)).value_or(0);
    if (link == 0) {
        return std::nullopt;
    }
    caller.pc = link - 1;
    caller.x[StackFrame::kLink].reset();
    caller.x[StackFrame::kStackPointer] = base ? std::optional(frame_address) : std::nullopt;
    return caller;
}

}  // namespace maia
