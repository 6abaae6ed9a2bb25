// The host that needs no virtual machine: a root complex, and a driver for each XPU.
// It sees the node only through configuration space, BARs, DMA and MSI-X.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "platform/host/driver.hpp"
#include "platform/host/firmware.hpp"
#include "platform/node/config.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class CoreSources;
class Node;
class ReportReader;
class RootComplex;
class Supervisor;

class BuiltinHost {
public:
    /// Binds every XPU's PCIe endpoint, so build it before time first moves, even to run bare
    /// metal.
    BuiltinHost(Node& node, Simulation& simulation, const HostConfig& config);
    ~BuiltinHost();

    BuiltinHost(const BuiltinHost&) = delete;
    BuiltinHost& operator=(const BuiltinHost&) = delete;

    /// Finds the XPUs, offers each ROM its image and waits until all are ready. The ROMs must hold
    /// `firmware.rom()`. Throws RunEnded, as a guest failure, if one fails or takes too long.
    /// `firmware` must last as long as the host is used.
    void boot(const Firmware& firmware);

    /// After `boot`.
    unsigned device_count() const { return static_cast<unsigned>(drivers_.size()); }
    Driver& device(unsigned xpu) { return *drivers_.at(xpu); }

    /// Serves the interrupts of all XPUs until `done` holds, and returns true, or until `deadline`.
    /// `done` is asked at the start and after each interrupt.
    bool wait_until(const std::function<bool()>& done, Time deadline = kNever);

    /// Both read what is in the XPUs' logs of reports, without waiting for an interrupt. The second
    /// is for when the run has ended, in whatever way.
    void collect_reports();
    void collect_last_reports();

private:
    [[noreturn]] void give_up();

    Time boot_timeout_;
    std::unique_ptr<RootComplex> root_;
    std::unique_ptr<CoreSources> sources_;
    std::vector<std::unique_ptr<PciDevice>> devices_;
    std::vector<std::unique_ptr<ReportReader>> report_readers_;
    std::vector<std::unique_ptr<Supervisor>> supervisors_;
    std::vector<std::unique_ptr<Driver>> drivers_;
};

}  // namespace maia
