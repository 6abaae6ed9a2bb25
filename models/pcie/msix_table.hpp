// The MSI-X table and pending bits. A reset of the XPU leaves them as they are.
#pragma once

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

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    bool is_due(unsigned vector) const;
    void send_due();

    Process sender_{*this, "sender"};
};

}  // namespace maia
