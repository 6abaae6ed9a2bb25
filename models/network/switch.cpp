#include "models/network/switch.hpp"

#include <fmt/format.h>

namespace maia {

Switch::Switch(const sc_module_name& name, const NetworkConfig& config)
    : Component(name), config_(config) {
    next_packet_.on_expiry([this] {
        while (crossing_.next_due() <= now()) {
            forward(crossing_.pop());
        }
        next_packet_.set(crossing_.next_due());
    });
}

EthernetPort& Switch::plug(unsigned xpu) {
    auto& ports = ports_by_xpu_[xpu];
    const unsigned entrance = ports.size();
    const auto receive = [this, entrance](Packet& packet, Time arrival) {
        crossing_.push(saturating_add(arrival, config_.switch_latency),
                       {std::move(packet), entrance});
        next_packet_.set_by(crossing_.next_due());
    };
    return ports.emplace_back(fmt::format("{}.xpu{}.port{}", name(), xpu, entrance), config_,
                              EthernetPort::Handlers{.received = receive});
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

void Switch::Crossing::declare_state(State& state) {
    state.field("packet", packet);
    state.field("entrance", entrance);
}

/// Sends the packet on the destination's port with the shortest queue, or drops it if none is up.
void Switch::forward(Crossing crossing) {
    const auto ports = ports_by_xpu_.find(crossing.packet.destination);
    if (ports == ports_by_xpu_.end()) {
        return;
    }
    EthernetPort* best = nullptr;
    Time shortest = kNever;
    for (auto port = ports->second.begin(); port != ports->second.end() && shortest > Time{};
         ++port) {
        if (const Time backlog = port->is_up() ? port->backlog() : kNever; backlog < shortest) {
            best = &*port;
            shortest = backlog;
        }
    }
    if (best == nullptr) {
        return;
    }
    if (crossing.packet.opcode != Packet::Opcode::kAcknowledge &&
        shortest > best->time_for(kPauseBytes)) {
        ports_by_xpu_[crossing.packet.source][crossing.entrance].pause_far_end(
            shortest - best->time_for(kResumeBytes));
    }
    best->send(std::move(crossing.packet));
}

}  // namespace maia
