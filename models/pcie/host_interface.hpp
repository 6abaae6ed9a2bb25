// The registers through which host and firmware talk. It acts on none of what they say: it only
// rings the other side, and logs the processors' reports of faults.
#pragma once

#include <array>

#include "models/common/fault_report.hpp"
#include "models/common/peripheral.hpp"
#include "regs/host_interface.hpp"

namespace maia {

class HostInterface : public InterruptingPeripheral<regs::HostInterface> {
public:
    /// An MSI-X vector to send.
    PulseOut<unsigned> notify;

    PulseOut<> reset_requested;
    PulseIn<maia_reset_cause> was_reset;
    PulseIn<const FaultReport&> report;

    /// The address that each part of BAR 2 shows.
    std::array<Output<Address>, MAIA_HOST_INTERFACE__WINDOW_COUNT> windows;

    /// Where firmware has been told to write its completions.
    Output<Address> completion_ring;
    Output<uint64_t> ring_entries;

    HostInterface(const sc_module_name& name, unsigned xpu);

private:
    void drive_outputs() override;
    void log(const FaultReport& entry);
};

}  // namespace maia
