// All that the simulator knows of a Verilated library. It names no type of Verilator's, SystemC's
// or the standard library's, so the two sides may be built with different versions of each.
#pragma once

#include <cstddef>
#include <cstdint>

namespace maia {

/// A port of the top module. Its value is little-endian, in 1, 2, 4 or 8 bytes or in whole 32-bit
/// words, and the bits above its width must stay 0.
struct RtlPort {
    const char* name;
    bool is_input;
    uint32_t high_bit;
    uint32_t low_bit;
    void* value;
};

/// Receives a piece of text, with the pointer that was given along with the function.
using RtlWriter = void (*)(void* reader, const char* text, size_t size);

struct RtlTable {
    static constexpr uint32_t kVersion = 1;

    /// The name of the library's one symbol, which is an RtlTable.
    static constexpr const char* kSymbol = "maia_rtl_plugin";

    uint32_t version;

    /// Makes an instance; null if the design wants threads. `print` gets the text of $display and
    /// the like.
    void* (*create)(const char* name, RtlWriter print);
    void (*destroy)(void* instance);

    /// The list ends with a port that has no name.
    const RtlPort* (*ports)(void* instance);

    /// Returns null, or what $fatal, $error, $stop, $finish or Verilator itself had to say.
    const char* (*evaluate)(void* instance, uint64_t picoseconds);

    /// Writes the declarations of a VCD file, in pieces that may break off anywhere. After that,
    /// each `dump` writes what has changed.
    void (*trace)(void* instance, RtlWriter write, void* reader);
    void (*dump)(void* instance);

    /// Null unless the design was built to be saved. `restore` takes all that `save` wrote, in this
    /// very library.
    void (*save)(void* instance, RtlWriter write, void* reader);
    void (*restore)(void* instance, const char* bytes, size_t size);
};

}  // namespace maia
