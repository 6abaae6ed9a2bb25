// What a debug host attached to a core can do for it. HTIF and semihosting are built on this.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "models/common/time.hpp"

namespace maia {

class HostLink {
public:
    /// The most that one call prints. A longer write is a short one, and says so to the guest.
    static constexpr uint64_t kLongestWrite = 1 << 20;

    virtual ~HostLink() = default;

    /// The core's view of memory, without its PMP and at no cost in time. False on a bus error.
    virtual bool read_guest(uint64_t address, std::span<uint8_t> bytes) = 0;
    virtual bool write_guest(uint64_t address, std::span<const uint8_t> bytes) = 0;

    virtual void print(std::string_view text) = 0;
    /// The next byte typed at the console, if there is one yet.
    virtual std::optional<uint8_t> take_input() = 0;
    virtual void exit(uint64_t code) = 0;
    virtual Time time() const = 0;

    /// Zero on a bus error.
    uint64_t read_word(uint64_t address);
    bool write_word(uint64_t address, uint64_t value);
    /// Returns how many bytes it printed, or nothing on a bus error.
    std::optional<uint64_t> print_from(uint64_t address, uint64_t size);
};

}  // namespace maia
