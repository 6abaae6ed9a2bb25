// The `monitor` commands that show the node. They change nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "models/common/command_queue.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/gdb/descriptors.hpp"
#include "platform/node/node.hpp"

namespace maia::gdb {

class Monitor {
public:
    Monitor(Node& node, Descriptors& descriptors, CoreSources& sources);

    /// Whole lines. A mistake in the command is told in them.
    std::string run(std::string_view command);

    /// For a run that was resumed: reads the descriptors that were fetched before the checkpoint.
    void recall_descriptors();

private:
    std::string cores(std::string_view pattern);
    std::string registers(std::string_view path);
    std::string queues(std::string_view pattern);
    std::string semaphores(std::string_view pattern);

    std::string waits_of(const maia_descriptor& descriptor);
    uint32_t count_of(Handle semaphore);

    Node& node_;
    Descriptors& descriptors_;
    CoreSources& sources_;
    std::vector<RegisterTarget*> blocks_;
    std::vector<CommandQueue*> queues_;
};

}  // namespace maia::gdb
