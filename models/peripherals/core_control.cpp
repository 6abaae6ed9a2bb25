#include "models/peripherals/core_control.hpp"

#include <utility>

namespace maia {

CoreControl::CoreControl(const sc_module_name& name, uint64_t ram_size) : Peripheral(name) {
    regs.ram_size.set(ram_size);
    regs.control.on_write([this] { request(!regs.control.run(), access_time()); });
    regs.report.on_write([this] {
        report.pulse({.time = access_time(),
                      .fault = static_cast<uint16_t>(regs.report.fault()),
                      .remedy = static_cast<uint16_t>(regs.report.remedy()),
                      .unit = static_cast<Unit>(regs.report_unit.value()),
                      .detail = regs.report_detail.value()});
    });
    restart.on_pulse([this](Time time) { request(true, time); });
    dead.on_change([this] { drive_outputs(); });
    open_contexts.on_change([this] { drive_outputs(); });
    apply_.on_expiry([this] { apply(); });
}

void CoreControl::run_out_of_reset(Address first_instruction) {
    regs.entry.set(first_instruction);
    regs.control.set_run(true);
    running_ = true;
}

void CoreControl::declare_state(State& state) {
    Peripheral::declare_state(state);
    state.field("apply", apply_);
    state.field("running", running_);
    state.field("must_stop", must_stop_);
}

void CoreControl::drive_outputs() {
    entry.set(regs.entry.value());
    context.set(regs.context.value());
    context_closed.set(context.get() >= MAIA_CONTEXTS ||
                       (open_contexts.get() >> context.get() & 1) == 0);
    run.set(running_ && !dead.get());
}

void CoreControl::request(bool stop, Time time) {
    must_stop_ = must_stop_ || stop;
    apply_.set_by(time);
}

void CoreControl::apply() {
    if (std::exchange(must_stop_, false) && running_) {
        running_ = false;
        drive_outputs();
        stopped.pulse();
    }
    running_ = regs.control.run();
    drive_outputs();
}

}  // namespace maia
