#include "models/memory/hbm_region.hpp"

#include <algorithm>

#include "models/memory/hbm_controller.hpp"

namespace maia {

HbmRegion::HbmRegion(const sc_module_name& name, const HbmConfig& config)
    : EccMemory(name, config.stacks_per_region * config.stack_size,
                {.word_bytes = 32, .correctable_bits = 2, .spare_rows = config.spare_rows}) {
    for (unsigned index = 0; index < config.stacks_per_region; ++index) {
        Stack& stack = stacks_.emplace_back(indexed_name("stack", index).c_str());
        stack.enabled.on_change([this, &stack] {
            if (!stack.enabled.get()) {
                revoke_dmi();
            }
        });
        // The stacks are interleaved so finely that nothing survives the loss of one.
        stack.erase.on_pulse([this] {
            erase();
            ecc.forget(Range::at(0, size()));
        });
    }
}

HbmRegion::~HbmRegion() = default;

void HbmRegion::connect(unsigned stack, HbmController& controller) {
    stacks_[stack].accesses.bind(controller.accesses);
    controller.enabled.connect(stacks_[stack].enabled);
    controller.read_latency.connect(stacks_[stack].read_latency);
    controller.write_latency.connect(stacks_[stack].write_latency);
    controller.erase.connect(stacks_[stack].erase);
}

HbmRegion::Stack* HbmRegion::first_disabled() {
    const auto found =
        std::ranges::find_if(stacks_, [](const Stack& stack) { return !stack.enabled.get(); });
    return found != stacks_.end() ? &*found : nullptr;
}

/// The die keeps its answers in order, so each takes as long as the slowest stack's.
sc_core::sc_time HbmRegion::latency(Direction direction) const {
    Time slowest{};
    for (const Stack& stack : stacks_) {
        const auto& wire = direction == Direction::kRead ? stack.read_latency : stack.write_latency;
        slowest = std::max(slowest, wire.get());
    }
    return to_sc(slowest);
}

void HbmRegion::transport(Payload& payload, sc_core::sc_time& delay) {
    if (Stack* disabled = first_disabled()) {
        disabled->accesses->b_transport(payload, delay);
        return;
    }
    auto* access = payload.get_extension<Access>();
    if (access == nullptr) {
        const uint64_t block = payload.get_address() / hbm::kBlockBytes;
        stacks_[block % stacks_.size()].accesses->b_transport(payload, delay);
    } else if (access->kind == Access::Kind::kReserve) {
        reserve(payload, access->burst, delay);
    }
    if (access == nullptr || access->kind != Access::Kind::kLand) {
        delay += latency(direction_of(payload));
    }
    EccMemory::transport(payload, delay);
}

/// Shares a burst out among the stacks, which work side by side.
void HbmRegion::reserve(Payload& payload, Burst& burst, sc_core::sc_time& delay) {
    const Burst whole = burst;
    const uint64_t pieces = std::max(whole.runs, hbm::divide_up(whole.bytes, hbm::kBlockBytes));
    const uint64_t sharers = std::clamp<uint64_t>(pieces, 1, stacks_.size());
    // Each stack has a part of every long run, or else its share of the short ones.
    const bool runs_are_long = whole.bytes >= whole.runs * sharers * hbm::kBlockBytes;
    if (runs_are_long && whole.stride) {
        burst.stride = *whole.stride / sharers;
    }
    const uint64_t first = payload.get_address() / hbm::kBlockBytes;
    for (uint64_t index = 0; index < sharers; ++index) {
        burst.bytes = (whole.bytes + index) / sharers;
        burst.runs = runs_are_long ? whole.runs : (whole.runs + index) / sharers;
        stacks_[(first + index) % stacks_.size()].accesses->b_transport(payload, delay);
    }
    burst = whole;
}

bool HbmRegion::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
    if (first_disabled() != nullptr || !EccMemory::grant_dmi(payload, dmi)) {
        return false;
    }
    dmi.set_read_latency(latency(Direction::kRead));
    dmi.set_write_latency(latency(Direction::kWrite));
    return true;
}

}  // namespace maia
