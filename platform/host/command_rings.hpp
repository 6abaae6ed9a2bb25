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
    /// A command, and a number of the sender's that stays with it.
    struct Order {
        maia_command command{};
        uint64_t ticket = 0;

        void declare_state(State& state);
    };

    /// It runs in the interrupt's handler.
    using Handler = std::function<void(const Order&, const maia_completion&)>;

    CommandRings(PciDevice& device, Handler on_completion);

    CommandRings(const CommandRings&) = delete;
    CommandRings& operator=(const CommandRings&) = delete;

    /// `queues` is the most that will ever be used, counting the one for COPY and FILL.
    void open(unsigned queues);
    bool is_open() const { return is_open_; }

    /// Sets the command's `id`. The rings must be open.
    void send(const maia_command& command, uint64_t ticket = 0);

    /// After a reset of the XPU: completes every command with XPU_RESET, and closes the rings.
    void abandon();

    void declare_state(State& state);

private:
    struct Lane {
        unsigned outstanding = 0;
        std::deque<Order> held;

        void declare_state(State& state);
    };

    Lane& lane_of(const maia_command& command);
    void release(Lane& lane);
    void collect();

    PciDevice& device_;
    HostMemory& memory_;
    Handler on_completion_;
    bool is_open_ = false;
    uint32_t entries_ = 0;
    Address commands_ = 0;
    Address completions_ = 0;
    uint32_t command_tail_ = 0;
    uint32_t completion_head_ = 0;
    uint32_t next_id_ = 0;

    std::map<Handle, Lane> lanes_;           ///< COPY and FILL use that of handle 0.
    std::map<uint32_t, Order> outstanding_;  ///< By id.
};

}  // namespace maia
