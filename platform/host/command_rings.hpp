// The host's end of one XPU's command and completion rings.
#pragma once

#include <maia/command.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>

#include "platform/host/pci_device.hpp"

namespace maia {

/// It takes any number of commands, and holds back those that their queue has no room for. So
/// firmware refuses none as too many, and neither ring can overflow.
class CommandRings {
public:
    using Handler = std::function<void(const maia_completion&)>;

    /// `queues` is the most that will be used, counting the one for COPY and FILL.
    CommandRings(PciDevice& device, unsigned queues);

    CommandRings(const CommandRings&) = delete;
    CommandRings& operator=(const CommandRings&) = delete;

    /// Sets the command's `id`. `on_completion` runs in the interrupt's handler.
    void send(const maia_command& command, Handler on_completion);

    /// After a reset of the XPU: completes every command with XPU_RESET. Once the XPU is ready
    /// again, `open` must come before the next `send`.
    void abandon();
    void open();

private:
    struct Pending {
        maia_command command;
        Handler on_completion;
    };

    struct Lane {
        unsigned outstanding = 0;
        std::deque<Pending> held;
    };

    Lane& lane_of(const maia_command& command);
    void release(Lane& lane);
    void collect();

    PciDevice& device_;
    HostMemory& memory_;
    uint32_t entries_;
    Address commands_;
    Address completions_;
    uint32_t command_tail_ = 0;
    uint32_t completion_head_ = 0;
    uint32_t next_id_ = 0;

    std::map<Handle, Lane> lanes_;             ///< COPY and FILL use that of handle 0.
    std::map<uint32_t, Pending> outstanding_;  ///< By id.
};

}  // namespace maia
