// Which descriptor each queue has in hand, in words. Free of SystemC.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "models/common/probe.hpp"
#include "models/common/queue_events.hpp"

namespace maia::gdb {

class Descriptors {
public:
    /// Where a queue's descriptor with some tag was written: "ring.yaml:12". It may be empty.
    using SourceOf = std::function<std::string(Handle queue, uint32_t tag)>;

    struct InHand {
        const Initiator* queue;
        maia_descriptor descriptor;
    };

    SourceOf source_of;

    void add(const Initiator& queue, const maia_descriptor& descriptor) {
        in_hand_[queue.handle] = {&queue, descriptor};
    }

    /// The last that the queue has fetched, or null.
    const InHand* find(Handle queue) const;

    /// Its address, tag, operation and operands. Each line but the first is indented.
    std::string describe(const InHand& held) const;

private:
    std::unordered_map<Handle, InHand> in_hand_;
    Listener<QueueProgress> progress_{
        [this](const QueueProgress& event) { add(event.queue, event.descriptor); }};
};

}  // namespace maia::gdb
