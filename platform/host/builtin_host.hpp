// The host that needs no virtual machine: a root complex, and a driver for each XPU.
// It sees the node only through configuration space, BARs, DMA and MSI-X.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "models/common/wire.hpp"
#include "platform/host/driver.hpp"
#include "platform/host/firmware.hpp"
#include "platform/node/config.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class CoreSources;
class Node;
class RootComplex;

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
    /// After a restored checkpoint it carries on, if there is any of that left to do.
    void boot(const Firmware& firmware);

    Simulation& simulation() { return simulation_; }

    /// After `boot`.
    unsigned device_count() const { return static_cast<unsigned>(slots_.size()); }
    Driver& device(unsigned xpu);

    /// Serves the interrupts of all XPUs until `done` holds, and returns true, or until `deadline`.
    /// `done` is asked at the start and after each interrupt.
    bool wait_until(const std::function<bool()>& done, Time deadline = kNever,
                    Resumable resumable = Resumable::kNo);

    /// Both read what is in the XPUs' logs of reports, without waiting for an interrupt. The second
    /// is for when the run has ended, in whatever way.
    void collect_reports();
    void collect_last_reports();

    /// Of the drivers, between their calls or in a resumable wait.
    void declare_state(State& state);

private:
    /// What serves one XPU.
    struct Slot;

    void watch_links(Node& node);
    [[noreturn]] void give_up();

    Simulation& simulation_;
    Time boot_timeout_;
    std::deque<PulseIn<>> links_lost_;
    std::unique_ptr<RootComplex> root_;
    const Firmware* firmware_ = nullptr;
    std::unique_ptr<CoreSources> sources_;
    std::vector<std::unique_ptr<Slot>> slots_;
    Time boot_deadline_{};
    unsigned enumerated_ = 0;  ///< How many of the slots.
    bool has_booted_ = false;
};

}  // namespace maia
