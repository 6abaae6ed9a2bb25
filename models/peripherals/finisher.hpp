// The virt board's test finisher, through which a guest ends the run or restarts its processor.
#pragma once

#include <cstdint>

#include "models/common/peripheral.hpp"
#include "regs/finisher.hpp"

namespace maia {

class Finisher : public Peripheral<regs::Finisher> {
public:
    /// How much of the address space the virt board gives it.
    static constexpr uint64_t kWindowSize = 0x1000;

    /// Carries the time of the request. It pulses within the transaction.
    PulseOut<Time> restart;

    Finisher(const sc_module_name& name, Unit core);

private:
    void finish();

    Unit core_;
};

}  // namespace maia
