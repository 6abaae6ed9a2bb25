#include "models/pcie/host_interface.hpp"

namespace maia {

HostInterface::HostInterface(const sc_module_name& name, unsigned xpu)
    : InterruptingPeripheral(name) {
    regs.xpu.set(xpu);
    regs.uptime_ns.read_as([this] { return access_time() / 1ns; });
    regs.image_size.on_write([this] { regs.intr_state.set_image(true); });
    regs.command_tail.on_write([this] { regs.intr_state.set_command(true); });
    regs.completion_head.on_write([this] { regs.intr_state.set_completion(true); });
    regs.notify.on_write([this] { notify.pulse(regs.notify.vector()); });
    regs.reset.on_write([this] {
        if (regs.reset.xpu()) {
            reset_requested.pulse();
        }
    });
    was_reset.on_pulse([this](maia_reset_cause cause) { regs.reset_cause.set(cause); });
}

void HostInterface::drive_outputs() {
    for (unsigned index = 0; index < windows.size(); ++index) {
        windows[index].set(regs.window[index].value());
    }
    InterruptingPeripheral::drive_outputs();
}

}  // namespace maia
