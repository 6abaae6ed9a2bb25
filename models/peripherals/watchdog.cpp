#include "models/peripherals/watchdog.hpp"

namespace maia {

Watchdog::Watchdog(const sc_module_name& name) : InterruptingPeripheral(name) {
    regs.control.on_write([this] { feed(); });
    regs.feed.on_write([this] { feed(); });
    bark_.on_expiry([this] {
        regs.intr_state.set_bark(true);
        drive_outputs();
    });
    bite_.on_expiry([this] { bite.pulse(); });
}

void Watchdog::declare_state(State& state) {
    InterruptingPeripheral::declare_state(state);
    state.field("bark", bark_);
    state.field("bite", bite_);
}

void Watchdog::feed() {
    const Time timeout =
        regs.control.enable() ? Time{std::chrono::microseconds(regs.timeout_us.value())} : kNever;
    bark_.set(saturating_add(access_time(), timeout));
    bite_.set(saturating_add(bark_.deadline(), timeout));
}

}  // namespace maia
