// Interrupts when firmware stops feeding it, and bites when as long again has passed.
#pragma once

#include "models/common/peripheral.hpp"
#include "regs/watchdog.hpp"

namespace maia {

class Watchdog : public InterruptingPeripheral<regs::Watchdog> {
public:
    /// It pulses from a timer, so its receiver may reset anything, the watchdog included.
    PulseOut<> bite;

    explicit Watchdog(const sc_module_name& name);

    void declare_state(State& state) override;

private:
    void feed();

    Timer bark_{*this, "bark"};
    Timer bite_{*this, "bite"};
};

}  // namespace maia
