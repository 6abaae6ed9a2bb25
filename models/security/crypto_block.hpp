// Hashes messages in memory and checks their signatures. It holds no secret, and signs nothing.
#pragma once

#include "models/common/bus_master.hpp"
#include "models/common/peripheral.hpp"
#include "models/security/config.hpp"
#include "regs/crypto.hpp"

namespace maia {

class CryptoBlock : public InterruptingPeripheral<regs::Crypto> {
public:
    BusMaster bus;

    CryptoBlock(const sc_module_name& name, unsigned xpu, const CryptoConfig& config);

    void declare_state(State& state) override;

private:
    bool refuse_if_busy();
    void start();
    void finish();

    /// They return false if an operand cannot be read.
    bool hash();
    bool verify();
    bool fetch(Address address, std::span<uint8_t> data);

    CryptoConfig config_;
    maia_crypto_command command_ = MAIA_CRYPTO_COMMAND_SHA256;
    Process done_{*this, "done"};
};

}  // namespace maia
