// The one-way bits of secure boot: the hash of a key, and a rollback counter. It leaves out locks
// and redundancy.
#pragma once

#include "models/common/peripheral.hpp"
#include "models/security/fuse_values.hpp"
#include "regs/fuses.hpp"

namespace maia {

/// A probe event: a word has been burnt.
struct FusesChanged {
    unsigned xpu;
    const FuseValues& values;
};

class Fuses : public Peripheral<regs::Fuses> {
public:
    Fuses(const sc_module_name& name, unsigned xpu, Time burn_time);

    /// Before power-on: what has been burnt already.
    void preload(const FuseValues& values);

    /// For a tool.
    FuseValues values() const;

    void declare_state(State& state) override;

private:
    void start_burning();
    void finish_burning();

    unsigned xpu_;
    Time burn_time_;
    std::array<uint32_t, MAIA_FUSES__KEY_HASH_COUNT + MAIA_FUSES__ROLLBACK_COUNT> words_{};
    unsigned burning_word_ = 0;
    uint32_t burning_bits_ = 0;
    Timer burnt_{*this, "burnt"};
};

}  // namespace maia
