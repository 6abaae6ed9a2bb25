// A die-to-die link, and the registers on the compute die that train it. It has no lanes.
#pragma once

#include "models/common/injection.hpp"
#include "models/common/link.hpp"
#include "models/common/peripheral.hpp"
#include "regs/die_link.hpp"

namespace maia {

class DieLink : public Peripheral<regs::DieLink>, public Injectable {
public:
    enum class OutOfReset { kDown, kUp };

    Input<bool> pll_locked;
    Link link;

    DieLink(const sc_module_name& name, const Timing& timing, Time training_time,
            OutOfReset out_of_reset = OutOfReset::kDown);

    void declare_state(State& state) override;

    bool can_suffer(Injection::Kind kind) const override;
    std::optional<std::string> objection_to(const Injection& fault) const override;
    void inject(const Injection& fault) override { trainings_to_fail_ = fault.count; }

private:
    void drive_outputs() override { up_.set(regs.status.up()); }
    void switch_link();
    void finish_training();

    Time training_time_;
    OutOfReset out_of_reset_;
    unsigned trainings_to_fail_ = 0;
    Output<bool> up_;
    Timer trained_{*this, "trained"};
};

}  // namespace maia
