// The Ethernet ports of one I/O die, and their registers. The transport decides what they send.
#pragma once

#include <cstdint>
#include <deque>

#include "models/common/peripheral.hpp"
#include "models/network/ethernet_port.hpp"
#include "regs/nic.hpp"

namespace maia {

class Nic : public Peripheral<regs::Nic> {
public:
    static constexpr unsigned kMaxPorts = MAIA_NIC__PORT__CONTROL_COUNT;

    /// A packet, and the port to send it on.
    PulseIn<Packet&, unsigned> transmit;
    PacketOut received;

    /// A bit for each port whose link is up.
    Output<uint32_t> links;

    Nic(const sc_module_name& name, const NetworkConfig& config);

    /// Says what a port is cabled to, and gives its end for the cable.
    EthernetPort& plug(unsigned port, maia_port_peer peer, unsigned partner = 0);

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    void show_links();

    std::deque<EthernetPort> ports_;
    std::deque<PacketIn> receivers_;
};

}  // namespace maia
