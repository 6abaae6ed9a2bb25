// One end of an Ethernet link, on a NIC or on the switch.
#pragma once

#include <functional>
#include <string>

#include "models/common/channel.hpp"
#include "models/common/scheduler.hpp"
#include "models/network/config.hpp"
#include "models/network/packet.hpp"

namespace maia {

class EthernetPort {
public:
    /// Packets from the far end, while the link is up.
    PacketOut received;

    EthernetPort(const std::string& path, const NetworkConfig& config);

    /// Lays a cable.
    static void join(EthernetPort& a, EthernetPort& b);

    /// The link comes up once both ends have been enabled for the training time.
    void enable(bool on) { signal_.set(on); }
    bool is_up() const { return up_; }
    void on_link_change(std::function<void()> handler) { link_changed_ = std::move(handler); }

    /// Queues the packet behind those sent before. The link must be up.
    void send(Packet& packet);
    Time busy_until() const { return line_.busy_until(); }

    void declare_state(State& state);

private:
    void retrain();
    void set_up(bool up);

    Output<bool> signal_;
    Input<bool> own_signal_;
    Input<bool> far_signal_;
    PacketOut transmitter_;
    PacketIn receiver_;
    std::function<void()> link_changed_ = [] {};

    Time training_time_;
    Channel line_;
    Timer trained_;
    bool up_ = false;
};

}  // namespace maia
