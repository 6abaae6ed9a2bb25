// Hands out the addresses of one memory, lowest first. It never touches the memory itself.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "models/common/address.hpp"
#include "models/common/state.hpp"

namespace maia {

class Allocator {
public:
    Allocator() = default;

    /// Allocations start at multiples of `unit` from `base`, and take multiples of it.
    Allocator(Address base, uint64_t size, uint64_t unit);

    /// `size` is at least 1.
    std::optional<Address> allocate(uint64_t size);

    /// Returns how many bytes it took, or nothing if no allocation starts there.
    std::optional<uint64_t> free(Address address);

    /// Whether the bytes lie within what one allocation asked for.
    bool holds(Address address, uint64_t size) const;

    uint64_t largest_gap() const;
    uint64_t bytes_taken() const;

    void declare_state(State& state);

private:
    /// Only the last allocation of a memory can be short of a whole unit.
    uint64_t room_taken(Address address, uint64_t size) const;

    Address base_ = 0;
    uint64_t size_ = 0;
    uint64_t unit_ = 1;
    std::map<Address, uint64_t> gaps_;  ///< Sizes by address, in both.
    std::map<Address, uint64_t> allocations_;
};

}  // namespace maia
