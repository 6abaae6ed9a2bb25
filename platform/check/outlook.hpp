// What the descriptors that blocked queues have yet to run would do to each semaphore.
#pragma once

#include <map>
#include <vector>

#include "platform/check/wait_log.hpp"

namespace maia {

class Node;

struct Outlook {
    struct Signaller {
        Handle queue;
        uint32_t tag;  ///< Of its next descriptor that signals.
    };

    __uint128_t signals = 0;
    __uint128_t waits = 0;
    std::vector<Signaller> signallers;
};

/// By semaphore. It reads the rings and lists from memory, as far as they are in an XPU.
std::map<Handle, Outlook> look_ahead(const WaitLog& log, Node& node);

}  // namespace maia
