// The server: XPUs cabled in pairs, and the switch that joins them all. The host is not part of it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "models/network/switch.hpp"
#include "models/package/xpu.hpp"
#include "models/rtl/block.hpp"
#include "platform/node/config.hpp"

namespace maia {

class Node {
public:
    /// Also makes `config.simulation` the simulation's options. Throws InputError if a plug-in does
    /// not fit its configuration.
    explicit Node(const PlatformConfig& config);

    unsigned xpu_count() const { return xpus_.size(); }
    Xpu& xpu(unsigned index) { return *xpus_.at(index); }

    /// In the order of their units.
    std::vector<Processor*> processors();

    /// In the order of their XPUs.
    std::vector<PcieEndpoint*> pcie_endpoints();

    /// Reads from any XPU, with no time and no side effects. For diagnoses only.
    bool debug_read(Address address, std::span<uint8_t> data);

private:
    void lay_cables(unsigned index, const NetworkConfig& network);

    std::vector<std::unique_ptr<Xpu>> xpus_;
    std::vector<std::unique_ptr<Block>> new_blocks_;
    std::unique_ptr<Switch> switch_;
};

}  // namespace maia
