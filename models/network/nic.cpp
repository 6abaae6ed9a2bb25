#include "models/network/nic.hpp"

#include <fmt/format.h>

namespace maia {

namespace {

void count(const Register& counter) {
    counter.set(counter.value() + 1);
}

}  // namespace

Nic::Nic(const sc_module_name& name, const NetworkConfig& config) : Peripheral(name) {
    for (unsigned index = 0; index < config.ports_per_nic; ++index) {
        PacketIn& receiver = receivers_.emplace_back();
        receiver.on_pulse([this, index](Packet& packet, Time arrival) {
            count(regs.port_received_packets[index]);
            received.pulse(packet, arrival);
        });
        auto& port = ports_.emplace_back(fmt::format("{}.port{}", this->name(), index), config);
        port.received.connect(receiver);
        port.on_link_change([this] { show_links(); });
    }
    transmit.on_pulse([this](Packet& packet, unsigned port) {
        count(regs.port_sent_packets[port]);
        ports_[port].send(packet);
    });
}

EthernetPort& Nic::plug(unsigned port, maia_port_peer peer, unsigned partner) {
    regs.port_status[port].set_peer(peer);
    regs.port_status[port].set_partner(partner);
    return ports_[port];
}

void Nic::declare_state(State& state) {
    Peripheral::declare_state(state);
    for (unsigned index = 0; index < ports_.size(); ++index) {
        state.field(indexed_name("port", index), ports_[index]);
    }
}

void Nic::drive_outputs() {
    for (unsigned index = 0; index < ports_.size(); ++index) {
        ports_[index].enable(regs.port_control[index].enable());
    }
    show_links();
}

void Nic::show_links() {
    uint32_t up = 0;
    for (unsigned index = 0; index < ports_.size(); ++index) {
        regs.port_status[index].set_up(ports_[index].is_up());
        up |= static_cast<uint32_t>(ports_[index].is_up()) << index;
    }
    links.set(up);
}

}  // namespace maia
