// The MSI-X table and pending bits. A reset of the XPU leaves them as they are.
#pragma once

#include <array>
#include <optional>

#include "models/common/bus_master.hpp"
#include "models/common/peripheral.hpp"
#include "regs/msix.hpp"

namespace maia {

class MsixTable : public Peripheral<regs::Msix> {
public:
    BusMaster bus;

    /// A vector that is raised while MSI-X is not enabled is lost; one that is masked, or not
    /// allowed to be sent, waits.
    PulseIn<unsigned> raise;
    Input<bool> enabled;
    Input<bool> allowed;

    explicit MsixTable(const sc_module_name& name);

    void reset_function();

    /// The next `count` messages of that vector, or of any, vanish on their way.
    void lose(std::optional<unsigned> vector, unsigned count);

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    bool is_due(unsigned vector) const;
    bool is_lost(unsigned vector);
    void send_due();

    Process sender_{*this, "sender"};
    std::array<uint64_t, MAIA_MSIX__VECTOR__CONTROL_COUNT> to_lose_{};
    uint64_t to_lose_of_any_ = 0;
};

}  // namespace maia
