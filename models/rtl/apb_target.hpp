// APB4, with the design as the completer. An access wider than the bus takes a transfer a word.
#pragma once

#include "models/rtl/adapter.hpp"

namespace maia {

class ApbTarget : public TargetAdapter {
public:
    ApbTarget(Design& design, const BusPorts& ports, Chance stall);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override { return psel_.is_high() || TargetAdapter::is_busy(); }
    const Pin& awaited() const override { return pready_; }
    unsigned address_bits() const override { return paddr_.address_bits(); }

    void declare_state(State& state) override {
        TargetAdapter::declare_state(state);
        state.field("stall", stall_);
    }

private:
    enum class Phase { kIdle, kSetup, kAccess };

    PinAccess::Result check(const PinAccess& access) const override;

    Pin psel_, penable_, pwrite_, paddr_, pwdata_, pstrb_, prdata_, pready_, pslverr_;
    Chance stall_;
    Phase phase_ = Phase::kIdle;
    std::optional<Address> word_;  ///< Which word of the present access is next.
};

}  // namespace maia
