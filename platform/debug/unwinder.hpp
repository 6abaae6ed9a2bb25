// Finds a function's caller from the call frame information of an ELF file. Free of SystemC.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "models/common/address.hpp"

struct Dwarf_CFI_s;

namespace maia {

struct StackFrame {
    static constexpr unsigned kLink = 1;
    static constexpr unsigned kStackPointer = 2;

    Address pc = 0;
    std::array<std::optional<uint64_t>, 32> x{};  ///< Those that are known.
};

/// Reads 8 bytes of the core's memory, if it can.
using ReadStack = std::function<std::optional<uint64_t>(Address)>;

/// The caller's frame, with a `pc` inside its call. There is none if `table`, which may be null,
/// does not cover the frame, or asks for what is not known.
std::optional<StackFrame> unwind(Dwarf_CFI_s* table, const StackFrame& frame,
                                 const ReadStack& read);

}  // namespace maia
