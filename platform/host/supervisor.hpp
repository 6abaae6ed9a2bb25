// Sees one XPU through its boot, and afterwards watches for its firmware stopping.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "platform/debug/core_sources.hpp"
#include "platform/host/driver.hpp"
#include "platform/host/firmware.hpp"
#include "platform/host/pci_device.hpp"

namespace maia {

/// It acts on the status interrupt. An error, or a reset, makes the wait in which that interrupt
/// arrives throw RunEnded.
class Supervisor {
public:
    /// Offers the XPU's image as soon as the ROM asks. `sources` names the places in crash logs.
    Supervisor(PciDevice& device, const Firmware& firmware, CoreSources& sources);

    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;

    bool is_ready() const { return ready_at_.has_value(); }

    /// For when the boot takes too long: "xpu1: starting the HBM". It throws as the interrupt
    /// would.
    std::string describe_stage();

    /// Once it is ready.
    DeviceInfo read_info();

private:
    void on_status();
    void check_health();
    [[noreturn]] void fail(const std::string& cause) const;
    std::string describe_culprit(unsigned error, Unit unit);
    std::string describe_crash(Unit core);

    PciDevice& device_;
    CoreSources& sources_;
    uint32_t image_size_;
    Address image_;
    bool offered_ = false;
    std::optional<Time> ready_at_;
};

}  // namespace maia
