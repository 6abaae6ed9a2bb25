#include "models/network/ethernet_port.hpp"

#include <algorithm>

namespace maia {

namespace {

/// Packets leave the queue a few at a time, each with its own exact times, which saves most timers.
constexpr uint64_t kBatchBytes = 16 << 10;

}  // namespace

EthernetPort::EthernetPort(const std::string& path, const NetworkConfig& config, Handlers handlers)
    : handlers_(std::move(handlers)),
      training_time_(config.port_training_time),
      line_(path, config.port),
      marking_backlog_(time_for(kMarkingBytes)),
      batch_(time_for(kBatchBytes)),
      trained_(path + ".trained"),
      line_free_(path + ".line_free") {
    signal_.connect(own_signal_);
    own_signal_.on_change([this] { retrain(); });
    far_signal_.on_change([this] { retrain(); });
    trained_.on_expiry([this] { set_up(true); });
    line_free_.on_expiry([this] { drain(); });
    receiver_.on_pulse([this](Packet& packet, Time arrival) {
        if (up_) {
            handlers_.received(packet, arrival);
        }
    });
    pause_in_.on_pulse([this](Time span) {
        paused_until_ = std::max(paused_until_, saturating_add(now(), span));
        handlers_.paused();
    });
}

void EthernetPort::join(EthernetPort& a, EthernetPort& b) {
    for (const auto& [from, to] : {std::pair{&a, &b}, {&b, &a}}) {
        from->signal_.connect(to->far_signal_);
        from->transmitter_.connect(to->receiver_);
        from->pause_out_.connect(to->pause_in_);
    }
}

void EthernetPort::send(Packet&& packet) {
    if (packet.opcode == Packet::Opcode::kAcknowledge) {
        transmit(packet);
        return;
    }
    packet.congested |= backlog() > marking_backlog_;
    queued_bytes_ += packet.wire_bytes();
    queue_.push_back(std::move(packet));
    if (!line_free_.is_set()) {
        drain();
    }
}

Time EthernetPort::backlog() const {
    const Time committed = std::max(line_.busy_until() - now(), Time{});
    return queue_.empty() ? committed : committed + time_for(queued_bytes_);
}

void EthernetPort::declare_state(State& state) {
    state.field("line", line_);
    state.field("trained", trained_);
    state.field("line_free", line_free_);
    state.field("up", up_);
    state.field("queue", queue_);
    state.field("queued_bytes", queued_bytes_);
    state.field("paused_until", paused_until_);
}

void EthernetPort::retrain() {
    trained_.set_after(own_signal_.get() && far_signal_.get() ? training_time_ : kNever);
    queue_.clear();
    queued_bytes_ = 0;
    set_up(false);
}

void EthernetPort::set_up(bool up) {
    up_ = up;
    handlers_.link_changed();
}

void EthernetPort::drain() {
    const Time time = now();
    while (!queue_.empty() && time >= paused_until_ && line_.busy_until() < time + batch_) {
        queued_bytes_ -= queue_.front().wire_bytes();
        transmit(queue_.front());
        queue_.pop_front();
    }
    if (!queue_.empty()) {
        line_free_.set(std::max(paused_until_, line_.busy_until()));
    }
}

void EthernetPort::transmit(Packet& packet) {
    const Time start = std::max(now(), line_.busy_until());
    handlers_.sent(packet, start);
    const Time end = line_.occupy(start, packet.wire_bytes());
    transmitter_.pulse(packet, saturating_add(end, line_.timing().latency));
}

}  // namespace maia
