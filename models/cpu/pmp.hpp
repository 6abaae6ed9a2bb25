// Physical memory protection: 16 entries with a grain of 4 bytes. It has no Smepmp.

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/cpu/privileged.hpp"

namespace maia::riscv {

/// The addresses from `first` to `last`, both included, so that it can be all of them.
struct Extent {
    uint64_t first;
    uint64_t last;

    bool holds(uint64_t address, uint64_t size) const {
        return address >= first && address <= last && size - 1 <= last - address;
    }
};

struct Pmp {
    static constexpr unsigned kEntries = 16;

    /// Writes as a CSR instruction does: locked entries and reserved bits stay as they are.
    void write_config(unsigned entry, uint8_t value);
    void write_address(unsigned entry, uint64_t value);

    /// If the byte at `address` may be accessed, the run of bytes around it that the same entry
    /// (or none) governs. An access is legal exactly when it lies within that run.
    std::optional<Extent> permitted_around(uint64_t address, Permission permission,
                                           Privilege privilege) const;

    std::array<uint8_t, kEntries> configs{};
    std::array<uint64_t, kEntries> addresses{};
};

}  // namespace maia::riscv
