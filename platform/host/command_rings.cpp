#include "platform/host/command_rings.hpp"

#include <fmt/format.h>
#include <maia/regs/host_interface.h>

#include <bit>

#include "platform/host/bytes.hpp"

namespace maia {

CommandRings::CommandRings(PciDevice& device, unsigned queues)
    : device_(device),
      memory_(device.root().memory()),
      entries_(std::bit_ceil(queues * MAIA_QUEUE_DEPTH)),
      commands_(memory_.reserve(entries_ * sizeof(maia_command))),
      completions_(memory_.reserve(entries_ * sizeof(maia_completion))) {
    device.on_interrupt(MAIA_VECTOR_COMPLETION, [this] { collect(); });
    open();
}

void CommandRings::open() {
    device_.write64(MAIA_HOST_INTERFACE__COMMAND_RING, bus_address(commands_));
    device_.write64(MAIA_HOST_INTERFACE__COMPLETION_RING, bus_address(completions_));
    device_.write(MAIA_HOST_INTERFACE__RING_ENTRIES, entries_);
}

void CommandRings::abandon() {
    // These may have been written after the reset, before the host knew of it.
    device_.write(MAIA_HOST_INTERFACE__COMMAND_TAIL, command_tail_ = 0);
    device_.write(MAIA_HOST_INTERFACE__COMPLETION_HEAD, completion_head_ = 0);
    const maia_completion lost{.status = MAIA_COMPLETION_XPU_RESET};
    for (const auto& [id, pending] : std::exchange(outstanding_, {})) {
        pending.on_completion(lost);
    }
    for (const auto& [queue, lane] : std::exchange(lanes_, {})) {
        for (const Pending& pending : lane.held) {
            pending.on_completion(lost);
        }
    }
}

void CommandRings::send(const maia_command& command, Handler on_completion) {
    Lane& lane = lane_of(command);
    lane.held.push_back({command, std::move(on_completion)});
    release(lane);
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
        outstanding_[command.id] = std::move(lane.held.front());
        ++lane.outstanding;
    }
}

void CommandRings::collect() {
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
        entry.mapped().on_completion(completion);
    }
    device_.write(MAIA_HOST_INTERFACE__COMPLETION_HEAD, completion_head_);
}

}  // namespace maia
