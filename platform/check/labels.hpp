// What the user calls buffers, semaphores and descriptors. Free of SystemC.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/common/probe.hpp"
#include "platform/config/place.hpp"
#include "platform/host/host_events.hpp"

namespace maia {

struct Buffer;
struct ProgramPlaced;
struct Queue;
struct Semaphore;

class Labels {
public:
    bool has_program() const { return !queues_.empty(); }

    /// Of the program's step that the descriptor with this tag stands for, if any.
    const Place* place_of(Handle queue, uint32_t tag) const;

    /// "'staged'", if a program has named it; else "semaphore 3".
    std::string semaphore(Handle handle) const;

    /// "bytes 64 to 127 of 'mid' in xpu0.hbm0, from its element [0, 16]". Of bytes that lie in
    /// several buffers, it tells of the first. There must be some.
    std::string bytes(std::vector<Range> ranges) const;

private:
    struct Area {
        Range range;
        const Buffer* buffer = nullptr;
    };

    void add(const Area& area);
    void on_program(const ProgramPlaced& placed);

    std::map<Address, Area> areas_;  ///< By their last address.
    std::map<Handle, const Queue*> queues_;
    std::map<Handle, const Semaphore*> semaphores_;

    Listener<ProgramPlaced> programs_{[this](const ProgramPlaced& event) { on_program(event); }};
    Listener<MemoryAllocated> allocations_{
        [this](const MemoryAllocated& event) { add({Range::at(event.address, event.size)}); }};
};

}  // namespace maia
