#include "models/security/crypto_block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "models/security/cryptography.hpp"

namespace maia {

namespace {

constexpr uint64_t kLongestSignedMessage = 4096;
constexpr uint64_t kHashedAtOnce = 4096;

}  // namespace

CryptoBlock::CryptoBlock(const sc_module_name& name, unsigned xpu, const CryptoConfig& config)
    : InterruptingPeripheral(name),
      bus("bus",
          {.name = this->name(), .unit = maia_device_unit(xpu), .reach = Reach::within_xpu(xpu)}),
      config_(config) {
    const auto operand = [this] { refuse_if_busy(); };
    regs.message.on_write(operand);
    regs.key.on_write(operand);
    regs.signature.on_write(operand);
    regs.length.on_write(operand);
    regs.command.on_write([this] { start(); });
    done_.on_expiry([this] { finish(); });
}

void CryptoBlock::declare_state(State& state) {
    InterruptingPeripheral::declare_state(state);
    state.field("command", command_);
    state.field("done", done_);
}

bool CryptoBlock::refuse_if_busy() {
    if (regs.status.busy()) {
        refuse_access("while a command was running", "wait for STATUS.busy to clear first");
    }
    return regs.status.busy();
}

void CryptoBlock::start() {
    if (refuse_if_busy()) {
        return;
    }
    const uint64_t command = regs.command.value();
    const bool verifies = command == MAIA_CRYPTO_COMMAND_VERIFY_ED25519;
    if (!verifies && command != MAIA_CRYPTO_COMMAND_SHA256) {
        refuse_access(fmt::format("with {}, which is no command", command));
        return;
    }
    if (verifies && regs.length.value() > kLongestSignedMessage) {
        refuse_access(fmt::format("to verify a message of {} bytes", regs.length.value()),
                      fmt::format("the limit is {}: sign a digest instead", kLongestSignedMessage));
        return;
    }
    command_ = static_cast<maia_crypto_command>(command);
    regs.status.set(0);
    regs.status.set_busy(true);
    const Time hashing = config_.hash_bandwidth.time_for(regs.length.value());
    done_.set(saturating_add(access_time(), hashing + (verifies ? config_.verify_time : 0ns)));
}

void CryptoBlock::finish() {
    const bool was_read = command_ == MAIA_CRYPTO_COMMAND_SHA256 ? hash() : verify();
    regs.status.set_bus_error(!was_read);
    regs.status.set_busy(false);
    regs.intr_state.set_done(true);
    drive_outputs();
}

bool CryptoBlock::hash() {
    const uint64_t length = regs.length.value();
    Hasher hasher;
    std::array<uint8_t, kHashedAtOnce> buffer{};
    for (uint64_t done = 0; done < length; done += buffer.size()) {
        const auto piece = std::span(buffer).first(std::min(kHashedAtOnce, length - done));
        if (!fetch(regs.message.value() + done, piece)) {
            return false;
        }
        hasher.add(piece);
    }
    const auto words =
        std::bit_cast<std::array<uint32_t, MAIA_CRYPTO__DIGEST_COUNT>>(hasher.finish());
    for (unsigned index = 0; index < words.size(); ++index) {
        regs.digest[index].set(words[index]);
    }
    return true;
}

bool CryptoBlock::verify() {
    Ed25519Key key{};
    Ed25519Signature signature{};
    std::vector<uint8_t> message(std::min(regs.length.value(), kLongestSignedMessage));
    if (!fetch(regs.key.value(), key) || !fetch(regs.signature.value(), signature) ||
        !fetch(regs.message.value(), message)) {
        return false;
    }
    regs.status.set_verified(verify_ed25519(key, signature, message));
    return true;
}

/// The block is slower than any memory, so its own rate covers the time of the reads.
bool CryptoBlock::fetch(Address address, std::span<uint8_t> data) {
    Time hidden{};
    return data.empty() || bus.read(address, data, hidden) == Response::kOk;
}

}  // namespace maia
