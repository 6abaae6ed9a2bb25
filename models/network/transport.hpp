// The XPU's end of the AI Transport Layer. It cuts accesses to other XPUs into packets and sprays
// them over the ports of both NICs, and carries out the requests that arrive.
// It does not retransmit: a request that gets no answer fails its descriptor.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "models/common/bus_master.hpp"
#include "models/common/peripheral.hpp"
#include "models/common/random.hpp"
#include "models/common/timed_queue.hpp"
#include "models/network/config.hpp"
#include "models/network/flow.hpp"
#include "regs/transport.hpp"

namespace maia {

class Nic;

class Transport : public Peripheral<regs::Transport> {
public:
    /// Takes accesses at the global addresses of other XPUs. See Access::Kind for the steps.
    tlm_utils::simple_target_socket<Transport> remote{"remote"};

    /// Carries out other XPUs' requests.
    BusMaster bus;

    /// Names a queue whose deferred access is worth trying again.
    PulseOut<Handle> progress;

    Transport(const sc_module_name& name, unsigned xpu, const NetworkConfig& config);

    void connect(unsigned die, Nic& nic);

    void declare_state(State& state) override;

private:
    void serve(Payload& payload, sc_core::sc_time& delay);
    void send_requests(Payload& payload, const Access* access, const sc_core::sc_time& delay);
    Flow& flow_of(Handle queue);

    uint32_t ports_towards(unsigned xpu) const;
    void send(Packet& packet, uint32_t ports, unsigned& next_port);

    void step();
    void receive(Packet packet);
    void carry_out(Packet request);
    void give_up_overdue_flows();
    void wake(Handle queue, Flow& flow);

    uint16_t xpu_;
    uint64_t window_;
    Time timeout_;
    std::array<PulseOut<Packet&, unsigned>, MAIA_IO_DIES> transmit_;
    std::array<Input<uint32_t>, MAIA_IO_DIES> links_;
    PacketIn receiver_;

    Process process_{*this, "process"};
    Timer overdue_{*this, "overdue"};
    Random random_;
    std::map<Handle, Flow> flows_;
    TimedQueue<Packet> arriving_;
    TimedQueue<Packet> landing_;
    uint64_t next_sequence_ = 0;
    unsigned next_answer_port_ = 0;
};

}  // namespace maia
