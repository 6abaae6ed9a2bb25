#include "models/package/die_link.hpp"

#include <fmt/format.h>

namespace maia {

DieLink::DieLink(const sc_module_name& name, const Timing& timing, Time training_time,
                 OutOfReset out_of_reset)
    : Peripheral(name),
      link("lanes", timing,
           {"before the link was trained",
            fmt::format("set {}.CONTROL.enable and wait for STATUS.up first", this->name())}),
      training_time_(training_time) {
    regs.control.set_enable(out_of_reset == OutOfReset::kUp);
    regs.status.set_up(out_of_reset == OutOfReset::kUp);
    link.enable_by(up_);
    regs.control.on_write([this] { switch_link(); });
    trained_.on_expiry([this] {
        regs.status.set_up(true);
        drive_outputs();
    });
}

void DieLink::declare_state(State& state) {
    Peripheral::declare_state(state);
    state.field("trained", trained_);
}

void DieLink::switch_link() {
    if (!regs.control.enable()) {
        regs.status.set_up(false);
        trained_.cancel();
    } else if (regs.status.up()) {
        return;
    } else if (pll_locked.get()) {
        trained_.set_by(access_time() + training_time_);
    } else {
        refuse_field("enable", "before the PLL had locked",
                     "set the device control's PLL.enable and wait for PLL.locked first");
    }
}

}  // namespace maia
