#include "platform/debug/source_map.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <vector>

namespace maia {

namespace {

struct Place {
    std::filesystem::path file;
    uint64_t line = 0;
};

uint64_t number(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
    return value;
}

std::optional<Dwarf_Die> unit_around(Dwarf* dwarf, Address pc) {
    // The quicker index of address ranges is one that Clang leaves out.
    Dwarf_CU* unit = nullptr;
    Dwarf_Die entry;
    while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
        // An assembly file's unit keeps the length that it had before the linker relaxed its code.
        if (dwarf_haspc(&entry, pc) == 1 && dwarf_getsrc_die(&entry, pc) != nullptr) {
            return entry;
        }
    }
    return std::nullopt;
}

/// The function that holds `pc`, and then each that was inlined there.
std::vector<Dwarf_Die> frames_around(Dwarf_Die entry, Address pc) {
    std::vector<Dwarf_Die> frames;
    for (int status = dwarf_child(&entry, &entry); status == 0;) {
        if (dwarf_haspc(&entry, pc) != 1) {
            status = dwarf_siblingof(&entry, &entry);
            continue;
        }
        const int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            frames.push_back(entry);
        }
        status = dwarf_child(&entry, &entry);
    }
    return frames;
}

std::optional<Place> line_of(Dwarf_Die& unit, Address pc) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit, pc);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    if (file == nullptr || dwarf_lineno(row, &line) != 0) {
        return std::nullopt;
    }
    return Place{file, static_cast<uint64_t>(line)};
}

std::optional<Place> call_of(Dwarf_Die& unit, Dwarf_Die& frame) {
    Dwarf_Files* files = nullptr;
    if (dwarf_tag(&frame) != DW_TAG_inlined_subroutine ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
        return std::nullopt;
    }
    const char* file = dwarf_filesrc(files, number(frame, DW_AT_call_file), nullptr, nullptr);
    if (file == nullptr) {
        return std::nullopt;
    }
    return Place{file, number(frame, DW_AT_call_line)};
}

}  // namespace

SourceMap::SourceMap(ElfFile elf) : elf_(std::move(elf)), dwarf_(nullptr, dwarf_end) {}

Dwarf* SourceMap::dwarf() {
    if (!dwarf_) {
        dwarf_.reset(dwarf_begin_elf(elf_.handle(), DWARF_C_READ, nullptr));
    }
    return dwarf_.get();
}

std::string SourceMap::locate(Address pc) {
    const std::vector<std::string> places = locate_with_callers(pc);
    return places.empty() ? "" : places.front();
}

std::vector<std::string> SourceMap::locate_with_callers(Address pc) {
    const std::string symbol = elf_.symbol_around(pc);
    std::optional<Dwarf_Die> unit = unit_around(dwarf(), pc);
    std::optional<Place> place = unit ? line_of(*unit, pc) : std::nullopt;
    if (!place) {
        return std::vector(symbol.empty() ? 0 : 1, fmt::format("{:#x} ({})", pc, symbol));
    }
    std::vector<std::string> places;
    for (std::vector<Dwarf_Die> frames = frames_around(*unit, pc);; frames.pop_back()) {
        std::optional<Place> call = frames.empty() ? std::nullopt : call_of(*unit, frames.back());
        if (!call || place->file.extension() != ".h") {
            const char* name = frames.empty() ? nullptr : dwarf_diename(&frames.back());
            const std::string function = name != nullptr ? name : symbol;
            places.push_back(fmt::format("{}:{}{}", place->file.filename().string(), place->line,
                                         function.empty() ? "" : " (" + function + ")"));
        }
        if (!call) {
            return places;
        }
        place = std::move(call);
    }
}

std::optional<StackFrame> SourceMap::caller_of(const StackFrame& frame, const ReadStack& read) {
    if (std::optional<StackFrame> caller = unwind(dwarf_getcfi(dwarf()), frame, read)) {
        return caller;
    }
    // Code that is built with unwind tables has them in .eh_frame instead.
    const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> table(dwarf_getcfi_elf(elf_.handle()),
                                                                dwarf_cfi_end);
    return unwind(table.get(), frame, read);
}

}  // namespace maia
