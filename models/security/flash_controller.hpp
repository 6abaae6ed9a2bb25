// A flash controller, and the SPI NOR flash behind it. It leaves out the bus's own protocol,
// suspending an erase, and executing in place.
#pragma once

#include <vector>

#include "models/common/peripheral.hpp"
#include "models/security/config.hpp"
#include "models/security/nor_flash.hpp"
#include "regs/flash.hpp"

namespace maia {

/// A probe event: an erase or a program has ended, or has been cut short.
struct FlashChanged {
    unsigned xpu;
    uint32_t offset;
    std::span<const uint8_t> contents;
};

class FlashController : public InterruptingPeripheral<regs::Flash> {
public:
    FlashController(const sc_module_name& name, unsigned xpu, const FlashConfig& config);

    /// Before power-on: what the board is built with.
    void preload(std::span<const uint8_t> contents) { cells_.program(0, contents); }
    void fit_recovery_strap() { regs.status.set_recovery(true); }

    /// For a tool: what the cells hold, from the first on.
    void inspect(std::span<uint8_t> contents) const { cells_.read(0, contents); }

    /// Leaves an erase or a program as far as it has come by now.
    void lose_power();

    void declare_state(State& state) override;

private:
    /// What the flash itself is doing, which a reset of the controller does not wipe.
    struct Operation {
        uint8_t command = 0;  ///< A maia_flash_command, or 0 for none.
        uint32_t address = 0;
        std::vector<uint8_t> data;  ///< As long as the range that it works on.
        Time start{};
        Time end{};

        void declare_state(State& state);
    };

    void drive_outputs() override;

    bool refuse_if_busy();
    bool accept(uint64_t command);
    void start();
    void finish();
    void end_operation(Completeness completeness);

    unsigned xpu_;
    FlashConfig config_;
    NorFlash cells_;
    Operation operation_;
    Timer done_{*this, "done"};
};

}  // namespace maia
