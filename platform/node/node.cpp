#include "platform/node/node.hpp"

#include <algorithm>

#include "platform/node/new_blocks.hpp"

namespace maia {

Node::Node(const PlatformConfig& config) {
    options() = config.simulation;
    const auto extend = [&](Xpu& xpu) {
        std::ranges::move(add_new_blocks(xpu, config), std::back_inserter(new_blocks_));
    };
    xpus_ = build_each(config.xpus, [&](unsigned index) {
        return std::make_unique<Xpu>(indexed_name("xpu", index).c_str(),
                                     Position{index, config.xpus}, config.xpu, extend);
    });
    switch_ = std::make_unique<Switch>("switch", config.xpu.network);
    for (unsigned index = 0; index < config.xpus; ++index) {
        lay_cables(index, config.xpu.network);
    }
}

std::vector<Processor*> Node::processors() {
    std::vector<Processor*> all;
    for (const auto& each : xpus_) {
        const std::vector<Processor*> own = each->processors();
        all.insert(all.end(), own.begin(), own.end());
    }
    return all;
}

std::vector<PcieEndpoint*> Node::pcie_endpoints() {
    std::vector<PcieEndpoint*> all(xpus_.size());
    std::ranges::transform(xpus_, all.begin(), [](const auto& each) { return &each->pcie(); });
    return all;
}

bool Node::debug_read(Address address, std::span<uint8_t> data) {
    const unsigned index = maia_unit_xpu(maia_unit_at(address));
    return maia_is_xpu_address(address) && index < xpu_count() &&
           xpu(index).debugger.debug_read(address, data);
}

/// The first XPU of a pair lays the cables between the two.
void Node::lay_cables(unsigned index, const NetworkConfig& network) {
    const bool leads_pair = index % 2 == 0 && index + 1 < xpu_count();
    for (unsigned die = 0; die < MAIA_IO_DIES; ++die) {
        Nic& nic = xpu(index).nic(die);
        for (unsigned port = 0; port < network.ports_per_nic; ++port) {
            if (port >= network.partner_ports_per_nic) {
                EthernetPort::join(nic.plug(port, MAIA_PORT_PEER_SWITCH), switch_->plug(index));
            } else if (leads_pair) {
                Nic& partner = xpu(index + 1).nic(die);
                EthernetPort::join(nic.plug(port, MAIA_PORT_PEER_PARTNER, index + 1),
                                   partner.plug(port, MAIA_PORT_PEER_PARTNER, index));
            }
        }
    }
}

}  // namespace maia
