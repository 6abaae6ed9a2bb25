#include "platform/program/lowering.hpp"

#include <algorithm>

namespace maia {

namespace {

/// Far from the small numbers that firmware and the driver count with, and easy to read in hex.
constexpr uint32_t kFirstStepTag = 0x1000'0000;

/// More than an XPU has queues.
constexpr uint32_t kGatePass = 1 << 16;

Handle gate_of(unsigned xpu) {
    return maia_handle(maia_device_unit(xpu), kGateSemaphore);
}

maia_descriptor wait_at_gate(unsigned xpu, uint32_t amount) {
    return {.opcode = MAIA_OPCODE_NOP, .waits = {{gate_of(xpu), amount}}};
}

DescriptorList signal_and_pass(unsigned xpu, uint32_t amount) {
    return {{.opcode = MAIA_OPCODE_NOP, .signals = {{gate_of(xpu), amount}}},
            wait_at_gate(xpu, kGatePass)};
}

struct Lowering {
    const Program& program;
    std::span<const Address> addresses;
    maia_descriptor& descriptor;

    void operator()(std::monostate /*nothing*/) const { descriptor.opcode = MAIA_OPCODE_NOP; }

    void operator()(const Copy& copy) const {
        descriptor.opcode = MAIA_OPCODE_COPY;
        describe(copy.from, descriptor.source);
        describe(copy.to, descriptor.destination);
    }

    void operator()(const Fill& fill) const {
        descriptor.opcode = MAIA_OPCODE_FILL;
        descriptor.pattern = fill.pattern;
        describe(fill.to, descriptor.destination);
    }

    /// Axes of length 1 are left out, so that those which `None` adds need no room.
    void describe(const Operand& operand, maia_operand& result) const {
        const uint64_t size = program.buffers[operand.buffer].type->size;
        descriptor.element_size = size;
        result.address = addresses[operand.buffer] + operand.view.offset() * size;
        std::ranges::fill(descriptor.shape, 1);
        std::vector<View::Axis> axes = operand.view.axes();
        std::erase_if(axes, [](const View::Axis& axis) { return axis.length == 1; });
        size_t slot = std::size(descriptor.shape) - axes.size();
        for (const auto [length, stride] : axes) {
            descriptor.shape[slot] = length;
            result.stride[slot++] = static_cast<uint64_t>(stride) * size;
        }
    }
};

}  // namespace

maia_descriptor await_arrivals(unsigned xpu, unsigned others) {
    return wait_at_gate(xpu, others);
}

DescriptorList arrive_at_gate(unsigned xpu) {
    return signal_and_pass(xpu, 1);
}

DescriptorList open_gate(unsigned xpu, unsigned others) {
    return signal_and_pass(xpu, (others + 1) * kGatePass);
}

void lower(const Program& program, const Queue& queue, std::span<const Address> addresses,
           DescriptorList& list) {
    const auto lower_use = [&program](const SemaphoreUse& use) {
        return maia_semaphore_use{program.semaphores[use.semaphore].handle, use.amount};
    };
    uint32_t tag = kFirstStepTag;
    list.reserve(list.size() + queue.steps.size());
    for (const Step& step : queue.steps) {
        maia_descriptor& descriptor = list.emplace_back();
        descriptor.tag = tag++;
        std::ranges::transform(step.waits, descriptor.waits, lower_use);
        std::ranges::transform(step.signals, descriptor.signals, lower_use);
        std::visit(Lowering{program, addresses, descriptor}, step.operation);
    }
}

std::optional<size_t> step_of(const Queue& queue, uint32_t tag) {
    const size_t index = tag - kFirstStepTag;
    return index < queue.steps.size() ? std::optional(index) : std::nullopt;
}

}  // namespace maia
