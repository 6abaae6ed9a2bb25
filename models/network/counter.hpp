#pragma once

#include <cstdint>

#include "models/common/register_bank.hpp"

namespace maia {

/// Adds to a register that counts events.
inline void count(const Register& counter, uint64_t amount = 1) {
    counter.set(counter.value() + amount);
}

}  // namespace maia
