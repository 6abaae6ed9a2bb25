// Which cores there are, and which programs they run. Free of SystemC.
//
// All programs lie at the same private addresses. So GDB is shown each as a process of its own,
// with its own symbols and breakpoints, and the cores that run it as that process's threads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "platform/debug/core_sources.hpp"

namespace maia::gdb {

struct Roster {
    struct Member {
        Unit unit;
        std::string name;
        unsigned program;
    };

    /// The first of a program's files is its main one. Cores that have none come last.
    Roster(const std::vector<Unit>& units, const CoreSources::FilesOf& files_of);

    unsigned first_core_of(unsigned program) const;

    /// GDB's commands to load all symbols, and to attach to every program.
    std::string attach_script(uint16_t port) const;

    std::vector<Member> cores;
    std::vector<std::vector<std::filesystem::path>> programs;
};

}  // namespace maia::gdb
