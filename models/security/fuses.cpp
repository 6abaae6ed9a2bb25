#include "models/security/fuses.hpp"

#include <fmt/format.h>

#include <bit>

#include "models/common/probe.hpp"

namespace maia {

Fuses::Fuses(const sc_module_name& name, unsigned xpu, Time burn_time)
    : Peripheral(name), xpu_(xpu), burn_time_(burn_time) {
    static_assert(MAIA_FUSES__ROLLBACK(0) == MAIA_FUSES__KEY_HASH(MAIA_FUSES__KEY_HASH_COUNT));
    regs.key_hash.read_as([this](unsigned index) { return words_[index]; });
    regs.rollback.read_as([this](unsigned index) { return words_[regs.key_hash.size() + index]; });
    regs.burn.on_write([this] { start_burning(); });
    burnt_.on_expiry([this] { finish_burning(); });
}

void Fuses::preload(const FuseValues& values) {
    words_ = std::bit_cast<decltype(words_)>(values);
}

FuseValues Fuses::values() const {
    return std::bit_cast<FuseValues>(words_);
}

void Fuses::declare_state(State& state) {
    Peripheral::declare_state(state);
    state.retained("words", words_);
    state.field("burning_word", burning_word_);
    state.field("burning_bits", burning_bits_);
    state.field("burnt", burnt_);
}

void Fuses::start_burning() {
    const uint64_t byte = regs.burn.value() - MAIA_FUSES__KEY_HASH(0);
    if (regs.status.busy()) {
        refuse_access("while a word was being burnt", "wait for STATUS.busy to clear first");
    } else if (byte >= sizeof words_ || byte % sizeof(uint32_t) != 0) {
        refuse_access(fmt::format("with {:#x}", regs.burn.value()),
                      "give the offset of a KEY_HASH or ROLLBACK register");
    } else {
        burning_word_ = byte / sizeof(uint32_t);
        burning_bits_ = regs.burn_bits.value();
        regs.status.set_busy(true);
        burnt_.set(access_time() + burn_time_);
    }
}

void Fuses::finish_burning() {
    words_[burning_word_] |= burning_bits_;
    regs.status.set_busy(false);
    emit(FusesChanged{xpu_, values()});
}

}  // namespace maia
