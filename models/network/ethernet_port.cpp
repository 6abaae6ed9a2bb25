#include "models/network/ethernet_port.hpp"

namespace maia {

EthernetPort::EthernetPort(const std::string& path, const NetworkConfig& config)
    : training_time_(config.port_training_time), line_(path, config.port), trained_(path) {
    signal_.connect(own_signal_);
    own_signal_.on_change([this] { retrain(); });
    far_signal_.on_change([this] { retrain(); });
    trained_.on_expiry([this] { set_up(true); });
    receiver_.on_pulse([this](Packet& packet, Time arrival) {
        if (up_) {
            received.pulse(packet, arrival);
        }
    });
}

void EthernetPort::join(EthernetPort& a, EthernetPort& b) {
    a.signal_.connect(b.far_signal_);
    b.signal_.connect(a.far_signal_);
    a.transmitter_.connect(b.receiver_);
    b.transmitter_.connect(a.receiver_);
}

void EthernetPort::send(Packet& packet) {
    const Time sent = line_.occupy(now(), packet.wire_bytes());
    transmitter_.pulse(packet, saturating_add(sent, line_.timing().latency));
}

void EthernetPort::declare_state(State& state) {
    state.field("line", line_);
    state.field("trained", trained_);
    state.field("up", up_);
}

void EthernetPort::retrain() {
    trained_.set_after(own_signal_.get() && far_signal_.get() ? training_time_ : kNever);
    set_up(false);
}

void EthernetPort::set_up(bool up) {
    up_ = up;
    link_changed_();
}

}  // namespace maia
