// Makes a SystemC module a plug-in. The module needs no other change: the configuration finds its
// sockets and ports by their names.
#pragma once

#include <cstdint>
#include <string>
#include <systemc>

namespace maia {

/// A module that derives from this too takes part in checkpoints. Both functions are called while
/// the kernel is paused, and never while one of the module's transactions is waiting.
class Savable {
public:
    virtual std::string save() const = 0;

    /// In a new process, at the time of the `save`. The module has been reset and left alone until
    /// then. It must drive its outputs again, and notify whatever its processes should wake to.
    virtual void restore(const std::string& saved) = 0;

protected:
    ~Savable() = default;
};

struct TlmTable {
    static constexpr uint32_t kVersion = 1;

    /// The name of the symbol that MAIA_TLM_PLUGIN defines.
    static constexpr const char* kSymbol = "maia_tlm_plugin";

    uint32_t version;
    sc_core::sc_module* (*create)(const char* name);
};

}  // namespace maia

/// Write it once in a library, outside any namespace. `Module` is constructed from its name alone.
#define MAIA_TLM_PLUGIN(Module)                                                      \
    extern "C" [[gnu::visibility("default")]] const maia::TlmTable maia_tlm_plugin { \
        maia::TlmTable::kVersion,                                                    \
            [](const char* name) -> sc_core::sc_module* { return new Module(name); } \
    }
