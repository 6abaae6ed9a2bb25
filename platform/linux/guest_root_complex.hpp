// The guest's side of PCIe, as the XPUs see it: its RAM, and its interrupt controller. There is no
// IOMMU, so a bus address is a physical one.
#pragma once

#include <functional>
#include <span>

#include "models/common/channel.hpp"
#include "models/common/router.hpp"
#include "models/common/target.hpp"
#include "platform/host/root_ports.hpp"
#include "platform/linux/qemu_proxy.hpp"

namespace maia {

class GuestRootComplex : public Target {
public:
    RootPorts ports;

    /// An MSI-X message has arrived.
    std::function<void(Address address, uint32_t data)> on_interrupt;

    /// `timing` is that of the RAM.
    GuestRootComplex(const sc_module_name& name, std::span<PcieEndpoint* const> endpoints,
                     const Timing& timing, Simulation& simulation);

    /// Says where the parts of `ram` lie. Throws std::runtime_error if one lies outside it.
    void map_ram(std::span<uint8_t> ram, const RamMap& map);

    void declare_state(State& state) override { state.field("channel", channel_); }

private:
    const RamRegion* region_around(Address address, uint64_t size) const;
    void copy(Payload& payload, const RamRegion& region);

    void transport(Payload& payload, sc_core::sc_time& delay) override;
    unsigned debug(Payload& payload) override;
    bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) override;

    Router bus_{"bus"};
    Channel channel_;
    std::span<uint8_t> ram_;
    RamMap map_;
};

}  // namespace maia
