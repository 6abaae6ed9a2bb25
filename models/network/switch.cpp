#include "models/network/switch.hpp"

#include <fmt/format.h>

namespace maia {

Switch::Switch(const sc_module_name& name, const NetworkConfig& config)
    : Component(name), config_(config) {
    receiver_.on_pulse([this](Packet& packet, Time arrival) {
        crossing_.push(saturating_add(arrival, config_.switch_latency), std::move(packet));
        next_packet_.set_by(crossing_.next_due());
    });
    next_packet_.on_expiry([this] {
        while (crossing_.next_due() <= now()) {
            forward(crossing_.pop());
        }
        next_packet_.set(crossing_.next_due());
    });
}

EthernetPort& Switch::plug(unsigned xpu) {
    auto& ports = ports_by_xpu_[xpu];
    auto& port =
        ports.emplace_back(fmt::format("{}.xpu{}.port{}", name(), xpu, ports.size()), config_);
    port.received.connect(receiver_);
    return port;
}

void Switch::declare_state(State& state) {
    state.field("crossing", crossing_);
    state.field("next_packet", next_packet_);
    for (auto& [xpu, ports] : ports_by_xpu_) {
        for (unsigned index = 0; index < ports.size(); ++index) {
            state.field(fmt::format("xpu{}_port{}", xpu, index), ports[index]);
        }
    }
}

void Switch::drive_outputs() {
    for (auto& [xpu, ports] : ports_by_xpu_) {
        for (EthernetPort& port : ports) {
            port.enable(true);
        }
    }
}

/// Sends the packet on the destination's port with the shortest queue, or drops it if none is up.
void Switch::forward(Packet packet) {
    const auto ports = ports_by_xpu_.find(packet.destination);
    if (ports == ports_by_xpu_.end()) {
        return;
    }
    EthernetPort* best = nullptr;
    for (EthernetPort& port : ports->second) {
        if (port.is_up() && (best == nullptr || port.busy_until() < best->busy_until())) {
            best = &port;
        }
    }
    if (best != nullptr) {
        best->send(packet);
    }
}

}  // namespace maia
