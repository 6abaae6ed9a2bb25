// --gdb: a server for GDB and LLDB, on loopback, with one client at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "platform/debug/core_sources.hpp"
#include "platform/gdb/descriptors.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class Node;

class Debugger {
public:
    struct Settings {
        uint16_t port;  ///< 0 for any that is free.

        /// Why the run could not be replayed, if it could not: "a console takes input".
        std::string obstacle;

        /// Whether the user wants the simulator to end, so that it must wait no longer.
        std::function<bool()> is_cancelled;
    };

    /// The run will wait for a client before its first instruction. Throws InputError.
    static std::unique_ptr<Debugger> open(Settings settings, Node& node, Simulation& simulation,
                                          CoreSources& sources);

    virtual ~Debugger() = default;

    virtual void name_descriptors(gdb::Descriptors::SourceOf source_of) = 0;

    /// If the run has failed, the client may look at it, and go back, before it ends.
    virtual void conclude(const RunEnded& ending) = 0;
};

}  // namespace maia
