#include "models/package/processor.hpp"

namespace maia {

namespace {

CoreConfig config_of(Unit unit, CoreConfig config) {
    if (config.bare_metal_core == unit) {
        config.ram_size = kBareMetalRamSize;
    }
    return config;
}

/// Goes straight to the target, since no route is complete before the simulation begins.
bool write_by_debug(TargetSocket& target, Address offset, std::span<const uint8_t> bytes) {
    Payload payload;
    payload.set_write();
    payload.set_address(offset);
    payload.set_data_ptr(const_cast<uint8_t*>(bytes.data()));
    payload.set_data_length(bytes.size());
    return target.get_base_export()->transport_dbg(payload) == bytes.size();
}

}  // namespace

Processor::Processor(const sc_module_name& name, Unit unit, const CoreConfig& config)
    : Component(name),
      config_(config_of(unit, config)),
      core_("core", config_, unit),
      uart_("uart", unit),
      finisher_("finisher", unit),
      identity_("identity", unit, config_),
      control_("control", config_.ram_size) {
    bus_.attach(core_.bus.socket);
    bus_.map(Range::at(MAIA_FINISHER_BASE, Finisher::kWindowSize), finisher_.socket);
    bus_.map(Range::at(MAIA_CLINT_BASE, Clint::kWindowSize), clint_.socket);
    bus_.map(Range::at(MAIA_PLIC_BASE, Plic::kWindowSize), plic_.socket);
    bus_.map(Range::at(MAIA_UART_BASE, Uart::kWindowSize), uart_.socket);
    bus_.map(MAIA_IDENTITY_BASE, identity_);

    clint_.software_irq.connect(core_.software_irq);
    clint_.timer_deadline.connect(core_.timer_deadline);
    plic_.irq.connect(core_.external_irq);
    uart_.irq.connect(irq(MAIA_IRQ_UART));
    finisher_.restart.connect(control_.restart);
    control_.entry.connect(core_.entry);
    control_.run.connect(core_.run);
    control_.context.connect(core_.context);
    control_.context_closed.connect(irq(MAIA_IRQ_CONTEXT));
    control_.stopped.connect(stopped_);
    stopped_.on_pulse([this] { reset_private_system(); });

    if (maia_unit_level(unit) == MAIA_LEVEL_DEVICE) {
        add_rom();
    }
}

void Processor::connect(Router& unit_bus) {
    const Address base = maia_unit_base(unit());
    unit_bus.map(base + MAIA_CORE_CONTROL_OFFSET, control_);
    unit_bus.map(base + MAIA_MAILBOX_OFFSET, mailbox_);
    unit_bus.map(Range::at(base + MAIA_RAM_OFFSET, config_.ram_size), core_.ram);
    bus_.route({MAIA_PRIVATE_SIZE, kAllAddresses.last}, unit_bus);
}

bool Processor::load(Address address, std::span<const uint8_t> bytes) {
    if (address >= MAIA_RAM_BASE) {
        return write_by_debug(core_.ram, address - MAIA_RAM_BASE, bytes);
    }
    return rom_ && write_by_debug(rom_->socket, address - MAIA_ROM_BASE, bytes);
}

void Processor::add_rom() {
    rom_ = std::make_unique<Memory>("rom", MAIA_ROM_SIZE, Memory::Kind::kRom);
    rom_ram_ = std::make_unique<Memory>("rom_ram", MAIA_ROM_RAM_SIZE);
    bus_.map(MAIA_ROM_BASE, *rom_);
    bus_.map(MAIA_ROM_RAM_BASE, *rom_ram_);
    if (!config_.bare_metal_core) {
        run_from(MAIA_ROM_BASE);
    }
}

void Processor::reset_private_system() {
    clint_.reset();
    uart_.reset();
    plic_.reset();
    core_.reset();
}

}  // namespace maia
