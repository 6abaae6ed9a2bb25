#include "platform/debug/core_sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/config/input_error.hpp"

namespace maia {

namespace {

/// A stack that has been overwritten may lead round in circles.
constexpr size_t kDeepestBacktrace = 32;

}  // namespace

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

void CoreSources::add_kernel(std::span<const uint8_t> file) {
    const auto is_same = [file](const SourceMap& known) {
        return std::ranges::equal(known.elf().contents(), file);
    };
    try {
        if (std::ranges::none_of(kernels_, is_same)) {
            kernels_.emplace_back(ElfFile("a kernel", file));
        }
    } catch (const InputError&) {
        return;  // It may run all the same, and its places are then addresses.
    }
}

uint32_t CoreSources::find_kernel(
    const std::function<bool(Address, std::span<const uint8_t>)>& holds) const {
    for (uint32_t number = kernels_.size(); number > 0; --number) {
        const ElfFile::Segment& code = kernels_[number - 1].elf().segments().front();
        if (holds(code.address, code.bytes)) {
            return number;
        }
    }
    return 0;
}

std::vector<std::string> CoreSources::backtrace(Unit core, uint32_t kernel, StackFrame frame,
                                                const ReadStack& read) {
    const std::vector<SourceMap*> maps =
        kernel != 0 ? std::vector{&kernels_.at(kernel - 1)} : maps_of(core);
    std::vector<std::string> calls;
    while (calls.size() < kDeepestBacktrace) {
        const auto map = std::ranges::find_if(
            maps, [&](SourceMap* each) { return !each->locate(frame.pc).empty(); });
        if (map == maps.end()) {
            break;
        }
        std::ranges::move((*map)->locate_with_callers(frame.pc), std::back_inserter(calls));
        // What calls these two is start-up code.
        const std::string function = (*map)->elf().symbol_around(frame.pc);
        const std::optional<StackFrame> caller = (*map)->caller_of(frame, read);
        if (!caller || function == "main" || function == "maia_kernel") {
            break;
        }
        frame = *caller;
    }
    if (calls.empty()) {
        calls.push_back(fmt::format("{:#x}", frame.pc));
    }
    return calls;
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
