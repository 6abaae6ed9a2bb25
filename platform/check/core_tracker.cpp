#include "platform/check/core_tracker.hpp"

#include <fmt/format.h>
#include <maia/regs/core_control.h>

#include <algorithm>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

StackFrame frame_of(Address pc, std::span<const uint64_t> x) {
    StackFrame frame{pc};
    std::ranges::copy(x.first(frame.x.size()), frame.x.begin());
    return frame;
}

}  // namespace

CoreTracker::CoreTracker(std::span<Processor* const> processors, CoreSources& sources)
    : processors_(processors.begin(), processors.end()), sources_(sources) {
    for (Processor* processor : processors) {
        cores_[processor->unit()].core = &processor->core();
    }
}

CodePlace CoreTracker::place_of(Unit unit) {
    const Tracked& tracked = cores_.at(unit);
    const riscv::HartState& registers = tracked.core->registers();
    const uint32_t kernel = tracked.core->context.get() != 0 ? kernel_of(unit) : 0;
    if (kernel != 0 && registers.privilege == riscv::Privilege::kMachine) {
        return {unit, kernel, tracked.user_pc, tracked.user_x[StackFrame::kLink]};
    }
    return {unit, kernel, registers.pc, registers.x[StackFrame::kLink]};
}

std::string CoreTracker::describe(const CodePlace& place) {
    StackFrame frame{place.pc};
    frame.x[StackFrame::kLink] = place.link;
    const auto no_stack = [](Address) { return std::optional<uint64_t>(); };
    return fmt::format(
        "{}",
        fmt::join(sources_.backtrace(place.core, place.kernel, frame, no_stack), ", called from "));
}

std::vector<std::string> CoreTracker::backtrace(Unit unit) {
    const Tracked& tracked = cores_.at(unit);
    const riscv::HartState& registers = tracked.core->registers();
    const auto read = [&](Address address) {
        uint64_t word = 0;
        const Address global = address + (address < MAIA_PRIVATE_SIZE ? maia_unit_base(unit) : 0);
        return read_ram(global, writable_bytes_of(word)) ? std::optional(word) : std::nullopt;
    };
    const uint32_t kernel = has_kernel(unit) ? kernel_of(unit) : 0;
    const bool in_kernel = registers.privilege == riscv::Privilege::kUser;
    // A core that sleeps has passed its `wfi`.
    const Address pc = registers.pc - (registers.asleep ? sizeof(uint32_t) : 0);
    std::vector<std::string> calls =
        sources_.backtrace(unit, in_kernel ? kernel : 0, frame_of(pc, registers.x), read);
    if (kernel != 0 && !in_kernel) {
        for (const std::string& call :
             sources_.backtrace(unit, kernel, frame_of(tracked.user_pc, tracked.user_x), read)) {
            calls.push_back(call + " in the kernel");
        }
    }
    return calls;
}

bool CoreTracker::read_ram(Address address, std::span<uint8_t> bytes) const {
    const auto found = cores_.find(maia_unit_at(address));
    if (found == cores_.end() || address % MAIA_UNIT_SIZE < MAIA_RAM_OFFSET) {
        return false;
    }
    Payload payload;
    payload.set_read();
    payload.set_address(address % MAIA_UNIT_SIZE - MAIA_RAM_OFFSET);
    payload.set_data_ptr(bytes.data());
    payload.set_data_length(bytes.size());
    return found->second.core->ram.get_base_export()->transport_dbg(payload) == bytes.size();
}

uint32_t CoreTracker::kernel_of(Unit unit) {
    std::optional<uint32_t>& kernel = cores_.at(unit).kernel;
    if (!kernel) {
        kernel = sources_.find_kernel([&](Address address, std::span<const uint8_t> code) {
            std::vector<uint8_t> held(code.size());
            return read_ram(maia_unit_base(unit) + address, held) && std::ranges::equal(held, code);
        });
    }
    return *kernel;
}

void CoreTracker::on_register(const RegisterAccessed& access) {
    if (access.address % MAIA_UNIT_SIZE == MAIA_CORE_CONTROL_OFFSET + MAIA_CORE_CONTROL__CONTEXT) {
        if (const auto found = cores_.find(maia_unit_at(access.address)); found != cores_.end()) {
            found->second.kernel.reset();
        }
    }
}

}  // namespace maia
