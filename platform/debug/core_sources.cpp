#include "platform/debug/core_sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/config/input_error.hpp"

namespace maia {

std::string CoreSources::locate(Unit core, Address pc) {
    for (SourceMap* map : maps_of(core)) {
        if (std::string place = map->locate(pc); !place.empty()) {
            return place;
        }
    }
    return fmt::format("{:#x}", pc);
}

std::optional<Address> CoreSources::symbol(Unit core, std::string_view name) {
    for (const SourceMap* map : maps_of(core)) {
        if (const std::optional<Address> address = map->elf().symbol(name)) {
            return address;
        }
    }
    return std::nullopt;
}

bool CoreSources::is_code(Unit core, Address address) {
    return std::ranges::any_of(maps_of(core), [address](const SourceMap* map) {
        return !map->elf().symbol_around(address).empty();
    });
}

std::vector<SourceMap*> CoreSources::maps_of(Unit core) {
    std::vector<SourceMap*> maps;
    for (const std::filesystem::path& file : files_of_(core)) {
        try {
            if (!maps_.contains(file)) {
                maps_.try_emplace(file, ElfFile(file));
            }
        } catch (const InputError&) {
            continue;  // It has been removed, or is being rebuilt, since it was loaded.
        }
        maps.push_back(&maps_.at(file));
    }
    return maps;
}

}  // namespace maia
