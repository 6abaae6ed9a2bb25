// One logical, non-blocking, store-and-forward switch that needs no programming. It never drops for
// want of room: when a queue grows long, it pauses the ports that feed it.
#pragma once

#include <deque>
#include <map>

#include "models/common/component.hpp"
#include "models/common/timed_queue.hpp"
#include "models/network/ethernet_port.hpp"

namespace maia {

class Switch : public Component {
public:
    /// Above the first, whoever adds to a queue is paused until it has shrunk to the second.
    static constexpr uint64_t kPauseBytes = 128 << 10;
    static constexpr uint64_t kResumeBytes = 64 << 10;

    Switch(const sc_module_name& name, const NetworkConfig& config);

    /// Adds a port that leads to an XPU, and gives its end for the cable.
    EthernetPort& plug(unsigned xpu);

    void declare_state(State& state) override;

private:
    struct Crossing {
        Packet packet;
        unsigned entrance;  ///< Among the ports that lead to the packet's source.

        void declare_state(State& state);
    };

    void drive_outputs() override;
    void forward(Crossing crossing);

    NetworkConfig config_;
    std::map<unsigned, std::deque<EthernetPort>> ports_by_xpu_;

    TimedQueue<Crossing> crossing_;
    Timer next_packet_{*this, "next_packet"};
};

}  // namespace maia
