// Starts and stops a processor. A request takes effect from a timer, once its transaction is over,
// since the processor that is being stopped may be the one that asks.
#pragma once

#include <cstdint>

#include "models/common/fault_report.hpp"
#include "models/common/peripheral.hpp"
#include "regs/core_control.hpp"

namespace maia {

class CoreControl : public Peripheral<regs::CoreControl> {
public:
    Output<bool> run;
    Output<uint64_t> entry;

    /// The context of user mode, and whether it is not among the open ones, of which each is a bit.
    Output<uint32_t> context;
    IrqOut context_closed;
    Input<uint64_t> open_contexts{1};

    /// While it is high the processor is held, whatever the registers say.
    Input<bool> dead;

    /// Pulses just after `run` has fallen.
    PulseOut<> stopped;

    /// Stops the processor at the given time, and starts it again.
    PulseIn<Time> restart;

    PulseOut<const FaultReport&> report;

    CoreControl(const sc_module_name& name, uint64_t ram_size);

    /// Makes the processor leave every reset running. Call it before the simulation begins.
    void run_out_of_reset(Address first_instruction);

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    void request(bool stop, Time time);
    void apply();

    Timer apply_{*this, "apply"};
    bool running_ = false;

    /// Remembered, so that a start that follows at once does not hide the stop.
    bool must_stop_ = false;
};

}  // namespace maia
