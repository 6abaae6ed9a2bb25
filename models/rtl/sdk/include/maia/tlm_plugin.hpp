// Makes a SystemC module a plug-in. The module needs no other change: the configuration finds its
// sockets and ports by their names.
#pragma once

#include <cstdint>
#include <systemc>

namespace maia {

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
