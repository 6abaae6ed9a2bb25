#include "platform/host/command_rings.hpp"

#include <fmt/format.h>
#include <maia/regs/host_interface.h>

#include <bit>

#include "platform/host/bytes.hpp"

namespace maia {

CommandRings::CommandRings(PciDevice& device, Handler on_completion)
    : device_(device), memory_(device.root().memory()), on_completion_(std::move(on_completion)) {
    device.on_interrupt(MAIA_VECTOR_COMPLETION, [this] { collect(); });
}

void CommandRings::open(unsigned queues) {
    if (entries_ == 0) {
        entries_ = std::bit_ceil(queues * MAIA_QUEUE_DEPTH);
        commands_ = memory_.reserve(entries_ * sizeof(maia_command));
        completions_ = memory_.reserve(entries_ * sizeof(maia_completion));
    }
    is_open_ = true;
    device_.write64(MAIA_HOST_INTERFACE__COMMAND_RING, bus_address(commands_));
    device_.write64(MAIA_HOST_INTERFACE__COMPLETION_RING, bus_address(completions_));
    device_.write(MAIA_HOST_INTERFACE__RING_ENTRIES, entries_);
}

void CommandRings::abandon() {
    if (!std::exchange(is_open_, false)) {
        return;
    }
    // These may have been written after the reset, before the host knew of it.
    device_.write(MAIA_HOST_INTERFACE__COMMAND_TAIL, command_tail_ = 0);
    device_.write(MAIA_HOST_INTERFACE__COMPLETION_HEAD, completion_head_ = 0);
    const maia_completion lost{.status = MAIA_COMPLETION_XPU_RESET};
    for (const auto& [id, order] : std::exchange(outstanding_, {})) {
        on_completion_(order, lost);
    }
    for (const auto& [queue, lane] : std::exchange(lanes_, {})) {
        for (const Order& order : lane.held) {
            on_completion_(order, lost);
        }
    }
}

void CommandRings::send(const maia_command& command, uint64_t ticket) {
    Lane& lane = lane_of(command);
    lane.held.push_back({command, ticket});
    release(lane);
}

void CommandRings::declare_state(State& state) {
    state.field("is_open", is_open_);
    state.field("entries", entries_);
    state.field("commands", commands_);
    state.field("completions", completions_);
    state.field("command_tail", command_tail_);
    state.field("completion_head", completion_head_);
    state.field("next_id", next_id_);
    state.field("lanes", lanes_);
    state.field("outstanding", outstanding_);
}

void CommandRings::Order::declare_state(State& state) {
    state.layout("command", command);
    state.field("ticket", ticket);
}

void CommandRings::Lane::declare_state(State& state) {
    state.field("outstanding", outstanding);
    state.field("held", held);
}

CommandRings::Lane& CommandRings::lane_of(const maia_command& command) {
    if (command.opcode == MAIA_COMMAND_COLLECTIVE) {
        return lanes_[command.collective.queue];
    }
    if (command.opcode == MAIA_COMMAND_LAUNCH) {
        return lanes_[command.launch.queue];
    }
    return lanes_[command.opcode == MAIA_COMMAND_SUBMIT ? command.submit.queue : 0];
}

void CommandRings::release(Lane& lane) {
    for (; lane.outstanding < MAIA_QUEUE_DEPTH && !lane.held.empty(); lane.held.pop_front()) {
        while (outstanding_.contains(next_id_)) {
            ++next_id_;
        }
        maia_command& command = lane.held.front().command;
        command.id = next_id_++;
        memory_.write(commands_ + command_tail_ % entries_ * sizeof command, bytes_of(command));
        device_.write(MAIA_HOST_INTERFACE__COMMAND_TAIL, ++command_tail_);
        outstanding_[command.id] = lane.held.front();
        ++lane.outstanding;
    }
}

void CommandRings::collect() {
    if (entries_ == 0) {
        return;
    }
    const uint32_t tail = device_.read(MAIA_HOST_INTERFACE__COMPLETION_TAIL);
    // A reset takes the tail back to 0, and the status interrupt will see to the rest.
    if (tail == completion_head_ ||
        (tail - completion_head_ > outstanding_.size() && device_.was_reset())) {
        return;
    }
    for (; completion_head_ != tail; ++completion_head_) {
        maia_completion completion{};
        memory_.read(completions_ + completion_head_ % entries_ * sizeof completion,
                     writable_bytes_of(completion));
        const auto entry = outstanding_.extract(completion.id);
        if (!entry) {
            throw RunEnded(
                Outcome::kGuestFailure,
                fmt::format(
                    "error: {} xpu{}: firmware completed command {}, which is not outstanding",
                    format_time(now()), device_.xpu(), completion.id));
        }
        Lane& lane = lane_of(entry.mapped().command);
        --lane.outstanding;
        release(lane);
        on_completion_(entry.mapped(), completion);
    }
    device_.write(MAIA_HOST_INTERFACE__COMPLETION_HEAD, completion_head_);
}

}  // namespace maia
