// Sends a transport's packets on the ports of their route, each in turn, passing over dead ones.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "models/network/nic.hpp"
#include "regs/transport.hpp"

namespace maia {

class Sprayer {
public:
    static constexpr unsigned kPorts = MAIA_IO_DIES * Nic::kMaxPorts;

    explicit Sprayer(const regs::Transport& regs) : regs_(regs) {}

    void connect(unsigned die, Nic& nic) {
        transmit_[die].connect(nic.transmit);
        nic.links.connect(links_[die]);
    }

    /// Whether firmware has set a route there, whatever the state of its ports.
    bool has_route(unsigned xpu) const { return ports_towards(xpu, UINT32_MAX) != 0; }

    /// `next_port` keeps the turn. With no port up, the packet is lost.
    void send(Packet packet, unsigned& next_port) const {
        const uint32_t up = links_[0].get() | links_[1].get() << Nic::kMaxPorts;
        if (const uint32_t ports = ports_towards(packet.destination, up); ports != 0) {
            const unsigned skipped =
                std::countr_zero(std::rotr(ports, static_cast<int>(next_port)));
            const unsigned port = (next_port + skipped) % kPorts;
            next_port = port + 1;
            packet.entropy = port;
            transmit_[port / Nic::kMaxPorts].pulse(packet, port % Nic::kMaxPorts);
        }
    }

private:
    uint32_t ports_towards(unsigned xpu, uint32_t usable) const {
        for (unsigned index = 0; index < MAIA_TRANSPORT__ROUTE__XPUS_COUNT; ++index) {
            const auto route = regs_.route_xpus[index];
            const uint32_t ports = regs_.route_ports[index].value() & usable;
            if (route.first() <= xpu && xpu <= route.last() && ports != 0) {
                return ports;
            }
        }
        return 0;
    }

    const regs::Transport& regs_;
    std::array<PulseOut<Packet&, unsigned>, MAIA_IO_DIES> transmit_;
    std::array<Input<uint32_t>, MAIA_IO_DIES> links_;
};

}  // namespace maia
