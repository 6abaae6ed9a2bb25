// The protection unit: the registers through which firmware says what each context may touch.
// A check takes no time.
#pragma once

#include "models/common/grants.hpp"
#include "models/common/peripheral.hpp"
#include "regs/protection.hpp"

namespace maia {

class Protection : public Peripheral<regs::Protection> {
public:
    /// A bit a context.
    Output<uint64_t> open_contexts{1};

    explicit Protection(const sc_module_name& name);

    /// For the BusMaster of each engine and processor.
    const Grants& grants() const { return grants_; }

    void declare_state(State& state) override;

private:
    void drive_outputs() override;
    maia_protection_result carry_out(uint64_t command, uint32_t context);
    maia_protection_result grant(uint32_t context);
    maia_protection_result set_semaphores(uint32_t context, bool granted);

    Grants grants_;
};

}  // namespace maia
