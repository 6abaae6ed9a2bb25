// What a part's fuses hold, in the order of their registers. Free of SystemC.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "models/security/cryptography.hpp"

namespace maia {

struct FuseValues {
    Sha256 key_hash{};
    std::array<uint8_t, 32> rollback{};

    bool has_key() const { return key_hash != Sha256{}; }

    unsigned rollback_counter() const {
        unsigned count = 0;
        for (const uint8_t byte : rollback) {
            count += std::popcount(byte);
        }
        return count;
    }

    /// Burns the lowest bits that are left until the counter has reached `least`.
    void raise_rollback_counter(unsigned least) {
        for (uint8_t& byte : rollback) {
            while (byte != UINT8_MAX && rollback_counter() < least) {
                byte |= byte + 1;
            }
        }
    }
};

}  // namespace maia
