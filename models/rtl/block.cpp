#include "models/rtl/block.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "models/rtl/rtl_block.hpp"
#include "models/rtl/tlm_block.hpp"

namespace maia {

namespace {

/// It stays loaded, since the kernel never lets go of a module's processes.
void* load_library(const std::filesystem::path& file) {
    // A name with no slash would be looked for in the system's folders.
    void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw BindError(fmt::format("cannot load {}", dlerror()));
    }
    return library;
}

template <class Table>
const Table* find_table(const std::filesystem::path& file) {
    const auto* table = static_cast<const Table*>(dlsym(load_library(file), Table::kSymbol));
    if (table != nullptr && table->version != Table::kVersion) {
        throw BindError(fmt::format(
            "{} was built for version {} of the plug-in interface, and this is version {}\n  note: "
            "build it again against this release",
            file.native(), table->version, Table::kVersion));
    }
    return table;
}

}  // namespace

std::unique_ptr<Block> make_block(const char* name, const BlockSpec& spec, const Initiator& who) {
    if (const auto* table = find_table<RtlTable>(spec.library)) {
        return std::make_unique<RtlBlock>(name, *table, spec, who);
    }
    if (const auto* table = find_table<TlmTable>(spec.library)) {
        return make_tlm_block(name, *table, spec, who);
    }
    throw BindError(fmt::format(
        "{} is no plug-in\n  note: build it with maia_add_rtl_plugin, or with maia_add_tlm_plugin "
        "and MAIA_TLM_PLUGIN",
        spec.library.native()));
}

}  // namespace maia
