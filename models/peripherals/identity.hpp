// Tells a processor who it is, since every one of them is hart 0.
#pragma once

#include "models/common/peripheral.hpp"
#include "models/cpu/config.hpp"
#include "regs/identity.hpp"

namespace maia {

class Identity : public Peripheral<regs::Identity> {
public:
    Identity(const sc_module_name& name, Unit unit, const CoreConfig& config) : Peripheral(name) {
        regs.unit.set(unit);
        regs.clock_hz.set(config.clock.hertz);
        regs.ram_size.set(config.ram_size);
    }
};

}  // namespace maia
