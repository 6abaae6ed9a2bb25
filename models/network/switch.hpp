// One logical, non-blocking, store-and-forward switch. It needs no programming, and its queues have
// no limit: each sender's window bounds them.
#pragma once

#include <deque>
#include <map>

#include "models/common/component.hpp"
#include "models/common/timed_queue.hpp"
#include "models/network/ethernet_port.hpp"

namespace maia {

class Switch : public Component {
public:
    Switch(const sc_module_name& name, const NetworkConfig& config);

    /// Adds a port that leads to an XPU, and gives its end for the cable.
    EthernetPort& plug(unsigned xpu);

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    void forward(Packet packet);

    NetworkConfig config_;
    PacketIn receiver_;
    std::map<unsigned, std::deque<EthernetPort>> ports_by_xpu_;

    TimedQueue<Packet> crossing_;
    Timer next_packet_{*this, "next_packet"};
};

}  // namespace maia
