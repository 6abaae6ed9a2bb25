#include "models/memory/hbm_region.hpp"

#include <algorithm>

#include "models/memory/hbm_controller.hpp"

namespace maia {

HbmRegion::HbmRegion(const sc_module_name& name, const HbmConfig& config)
    : Memory(name, config.stacks_per_region * config.stack_size), config_(config) {
    for (unsigned index = 0; index < config.stacks_per_region; ++index) {
        Stack& stack = stacks_.emplace_back(indexed_name("stack", index).c_str());
        stack.enabled.on_change([this, &stack] {
            if (!stack.enabled.get()) {
                revoke_dmi();
            }
        });
        // The stacks are interleaved so finely that nothing survives the loss of one.
        stack.erase.on_pulse([this] { erase(); });
    }
}

void HbmRegion::connect(unsigned stack, HbmController& controller) {
    stacks_[stack].accesses.bind(controller.accesses);
    controller.enabled.connect(stacks_[stack].enabled);
    controller.erase.connect(stacks_[stack].erase);
}

HbmRegion::Stack* HbmRegion::first_disabled() {
    const auto found =
        std::ranges::find_if(stacks_, [](const Stack& stack) { return !stack.enabled.get(); });
    return found != stacks_.end() ? &*found : nullptr;
}

void HbmRegion::transport(Payload& payload, sc_core::sc_time& delay) {
    auto* access = payload.get_extension<Access>();
    if (Stack* disabled = first_disabled()) {
        disabled->accesses->b_transport(payload, delay);
    } else if (access != nullptr && access->kind == Access::Kind::kReserve) {
        reserve(payload, access->burst, delay);
    } else {
        stacks_[payload.get_address() / kInterleave % stacks_.size()].accesses->b_transport(payload,
                                                                                            delay);
    }
    if (payload.is_response_ok()) {
        Memory::transport(payload, delay);
    }
}

/// Shares a burst out among the stacks, which work side by side.
void HbmRegion::reserve(Payload& payload, Burst& burst, sc_core::sc_time& delay) {
    const Burst whole = burst;
    const uint64_t bytes = std::max(whole.bytes, whole.runs * config_.burst_size);
    const uint64_t sharers = std::min<uint64_t>(stacks_.size(), (bytes - 1) / kInterleave + 1);
    const uint64_t first = payload.get_address() / kInterleave;
    const sc_core::sc_time start = delay;
    for (uint64_t index = 0; index < sharers; ++index) {
        burst.bytes = (bytes + index) / sharers;
        sc_core::sc_time end = start;
        stacks_[(first + index) % stacks_.size()].accesses->b_transport(payload, end);
        delay = std::max(delay, end);
    }
    burst = whole;
}

bool HbmRegion::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
    if (first_disabled() != nullptr || !Memory::grant_dmi(payload, dmi)) {
        return false;
    }
    dmi.set_read_latency(to_sc(config_.stack.latency));
    dmi.set_write_latency(to_sc(config_.stack.latency));
    return true;
}

}  // namespace maia
