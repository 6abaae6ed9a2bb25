// What each context of one XPU may touch. Free of SystemC.
#pragma once

#include <maia/regs/sync.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "models/common/address.hpp"
#include "models/common/state.hpp"

namespace maia {

/// Context 0 is always open, and may touch everything. The functions that change a context take a
/// number from 1 up to MAIA_CONTEXTS; the others take any.
class Grants {
public:
    /// How many ranges one context may hold: 1 GiB of scattered 4 KiB pages.
    static constexpr size_t kCapacity = 1 << 18;

    /// Addresses that lead to consecutive ones.
    struct Passage {
        Range range;
        uint64_t displacement;  ///< What is added to each, modulo 2^64.
    };

    /// For initiators that have no protection unit: no context but 0 is open.
    static const Grants& none();

    Grants() { stamps_.fill(kNoStamp); }

    /// A bit a context.
    uint64_t open_contexts() const { return open_; }
    bool is_open(uint32_t context) const {
        return context < MAIA_CONTEXTS && (open_ >> context & 1) != 0;
    }

    /// Differs between contexts, and changes whenever one loses something. So what was found with
    /// the same stamp is still granted.
    uint64_t stamp(uint32_t context) const {
        return context == 0 ? 0 : context < MAIA_CONTEXTS ? stamps_[context] : kNoStamp;
    }

    /// The passage around `address`, as far as it lies in `bounds`.
    std::optional<Passage> find(uint32_t context, Address address, Range bounds) const;

    /// Whether every byte is granted, or the access is to one register of a granted semaphore.
    bool allows(uint32_t context, Address address, uint64_t size) const;

    void open(uint32_t context);
    void close(uint32_t context);

    bool is_full(uint32_t context) const { return contexts_[context].ranges.size() == kCapacity; }

    /// Returns false, and does nothing, if the range overlaps a grant.
    bool grant(uint32_t context, Range range, Address target);

    /// Takes away, whole, each grant that the range overlaps.
    void revoke(uint32_t context, Range range);

    /// The semaphore of that number in every synchronizer of every XPU.
    void set_semaphore(uint32_t context, unsigned number, bool granted) {
        contexts_[context].semaphores.at(number) = granted;
    }

    void declare_state(State& state);

private:
    static constexpr uint64_t kNoStamp = UINT64_MAX;

    struct Grant {
        Address last;
        uint64_t displacement;

        void declare_state(State& state);
    };

    struct Context {
        std::map<Address, Grant> ranges;  ///< By their first address.
        std::array<uint8_t, MAIA_SYNC__COUNT_COUNT> semaphores{};

        void declare_state(State& state);
    };

    void restamp(uint32_t context);

    std::array<Context, MAIA_CONTEXTS> contexts_;
    uint64_t open_ = 1;

    // These only say what may be remembered, so they are not state.
    std::array<uint64_t, MAIA_CONTEXTS> stamps_{};
    uint64_t last_stamp_ = 0;
};

}  // namespace maia
