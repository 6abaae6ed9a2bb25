// Sees one XPU through its boot, and afterwards watches for its firmware stopping or resetting it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "platform/debug/core_sources.hpp"
#include "platform/host/driver.hpp"
#include "platform/host/firmware.hpp"
#include "platform/host/pci_device.hpp"

namespace maia {

/// It acts on the status interrupt. An error, or the watchdog's reset, makes the wait in which that
/// interrupt arrives throw RunEnded. An XPU that was reset on request is booted again.
class Supervisor {
public:
    /// `sources` names the places in crash logs.
    Supervisor(PciDevice& device, CoreSources& sources, Time boot_timeout);

    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;

    /// Offers the XPU's image as soon as the ROM asks.
    void start(const Firmware& firmware);

    bool is_ready() const { return ready_at_.has_value(); }

    /// Waits for the boot after a reset. Throws RunEnded if that takes too long.
    void await_reboot();

    /// They run in the interrupt's handler: the first when a reset is noticed, and the second when
    /// the XPU has become ready or, being so, has harvested a tile.
    std::function<void()> on_reset = [] {};
    std::function<void()> on_news = [] {};

    /// For when the boot takes too long: "xpu1: starting the HBM". It throws as the interrupt
    /// would.
    std::string describe_stage();

    /// Once it is ready.
    DeviceInfo read_info();

    /// Reads again what firmware can change.
    void refresh(DeviceInfo& info);

    void declare_state(State& state);

private:
    void on_status();
    void check_health();
    void accept_reset();
    [[noreturn]] void fail(const std::string& cause) const;
    std::string describe_culprit(unsigned error, Unit unit);
    std::string describe_crash(Unit core);

    PciDevice& device_;
    CoreSources& sources_;
    uint32_t image_size_ = 0;
    Address image_ = 0;
    Time boot_timeout_;
    Time reset_at_{};
    unsigned resets_since_ready_ = 0;
    bool offered_ = false;
    std::optional<Time> ready_at_;
};

}  // namespace maia
