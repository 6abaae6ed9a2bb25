// A control processor as a unit sees it: a core in its private system, which is laid out as QEMU's
// virt board, and the three things that others can reach: its control block, mailbox and RAM.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "models/common/component.hpp"
#include "models/common/injection.hpp"
#include "models/common/memory.hpp"
#include "models/common/router.hpp"
#include "models/cpu/config.hpp"
#include "models/cpu/core.hpp"
#include "models/peripherals/clint.hpp"
#include "models/peripherals/core_control.hpp"
#include "models/peripherals/finisher.hpp"
#include "models/peripherals/identity.hpp"
#include "models/peripherals/plic.hpp"
#include "models/peripherals/uart.hpp"

namespace maia {

class Processor : public Component, public Injectable {
public:
    /// A DCP also has a ROM, and RAM for the ROM's use. Unless the run is bare metal, it leaves
    /// every reset running from there. All others are held until their control block starts them.
    Processor(const sc_module_name& name, Unit unit, const CoreConfig& config);

    /// Maps the control block, mailbox and RAM at their global addresses, and leads the core's own
    /// accesses to global addresses there.
    void connect(Router& unit_bus);

    IrqIn& irq(unsigned plic_source) { return plic_.sources.at(plic_source); }

    Input<bool>& dead() { return control_.dead; }
    Input<uint64_t>& open_contexts() { return control_.open_contexts; }
    PulseOut<const FaultReport&>& report() { return control_.report; }

    /// Puts bytes in the RAM or the ROM, at the address where the core sees them, as a programmer
    /// on the bench would. It works before the simulation begins. False if they do not fit.
    bool load(Address address, std::span<const uint8_t> bytes);

    /// For bare metal: leaves every reset running at `entry`. Call it before the simulation begins.
    void run_from(Address entry) { control_.run_out_of_reset(entry); }

    Unit unit() const { return core_.unit(); }
    Core& core() { return core_; }
    const Core& core() const { return core_; }
    Uart& uart() { return uart_; }

    bool can_suffer(Injection::Kind kind) const override {
        return kind == Injection::Kind::kHungCore;
    }
    void inject(const Injection& /*fault*/) override { core_.hang(); }

private:
    void add_rom();
    void reset_private_system();

    CoreConfig config_;
    Router bus_{"private_bus"};
    Core core_;
    Clint clint_{"clint"};
    Plic plic_{"plic"};
    Uart uart_;
    Finisher finisher_;
    Identity identity_;
    CoreControl control_;
    Memory mailbox_{"mailbox", MAIA_MAILBOX_SIZE};
    std::unique_ptr<Memory> rom_;
    std::unique_ptr<Memory> rom_ram_;
    PulseIn<> stopped_;
};

}  // namespace maia
