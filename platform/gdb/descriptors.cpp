#include "platform/gdb/descriptors.hpp"

#include <fmt/format.h>

namespace maia::gdb {

const Descriptors::InHand* Descriptors::find(Handle queue) const {
    const auto found = in_hand_.find(queue);
    return found != in_hand_.end() ? &found->second : nullptr;
}

std::string Descriptors::describe(const InHand& held) const {
    const maia_descriptor& descriptor = held.descriptor;
    std::string text =
        fmt::format("descriptor at {:#x}, tag {:#x}", held.queue->pc, descriptor.tag);
    if (const std::string source = source_of ? source_of(held.queue->handle, descriptor.tag) : "";
        !source.empty()) {
        text += fmt::format(" ({})", source);
    }
    text +=
        fmt::format("\n  opcode {}: {}", descriptor.opcode, maia_opcode_text(descriptor.opcode));
    if (descriptor.opcode != MAIA_OPCODE_NOP) {
        text += fmt::format("\n  source {:#x}, destination {:#x}", descriptor.source.address,
                            descriptor.destination.address);
    }
    return text;
}

}  // namespace maia::gdb
