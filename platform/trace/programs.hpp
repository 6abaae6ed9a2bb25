// The ELF files that cores run, and what has been learned about each of their instructions.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/common/probe.hpp"
#include "models/cpu/core.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/host/host_events.hpp"

namespace maia::trace {

/// Reads as the core would, with no time and no side effects. False unless it got every byte.
bool peek(Core& core, Address address, std::span<uint8_t> bytes);

class Program {
public:
    explicit Program(ElfFile elf);

    SourceMap& map() { return map_; }

    /// How often the instruction has run. Null for an address outside the code.
    uint64_t* runs_at(Address pc);

    /// As SourceMap::locate_with_callers, and quick the second time.
    const std::vector<std::string>& places_at(Address pc);

private:
    /// Instructions start at even addresses.
    struct Section {
        Address start;
        std::vector<uint64_t> runs;
    };

    SourceMap map_;
    std::vector<Section> code_;
    std::unordered_map<Address, std::vector<std::string>> places_;
};

class Programs {
public:
    /// Reads the files of these cores. Throws InputError.
    Programs(std::span<Core* const> cores, const CoreSources& sources);

    /// Kernels are added as an application launches them.
    std::deque<Program>& all() { return all_; }

    /// What one of the cores holds at present: its own programs, after its kernel if it has one.
    std::vector<Program*> held_by(Core& core);

private:
    void add_kernel(std::span<const uint8_t> file);

    std::deque<Program> all_;
    std::unordered_map<Unit, std::vector<Program*>> by_core_;
    std::vector<Program*> kernels_;  ///< The latest first.
    Listener<KernelAnnounced> listener_{[this](const auto& event) { add_kernel(event.file); }};
};

/// The first whose code holds `pc`, or null.
Program* program_at(std::span<Program* const> programs, Address pc);

}  // namespace maia::trace
