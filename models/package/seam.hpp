// Where one block of a finished XPU meets the rest: its registers, its way onto the bus and its
// wires. Through it something else can take the block's place, or watch all that the block does.
//
// The model stays where it is, as the shell that routers, wires and reports know. So any instance
// can be replaced, and nothing that builds an XPU need know that it might be.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "models/common/bus_master.hpp"
#include "models/common/peripheral.hpp"
#include "models/common/probe.hpp"
#include "models/common/queue_events.hpp"

namespace maia {

/// Build it as a child of the model, so that the same resets reach it.
class Seam : public Component {
public:
    enum class Kind { kSynchronizer, kQueue, kCrypto, kWatchdog };

    /// A queue's inputs.
    enum QueueInput { kWake, kOpenContexts };

    RegisterTarget& model;
    Kind kind;
    Unit unit = 0;             ///< Of a synchronizer, or of a block that has a bus.
    BusMaster* bus = nullptr;  ///< The model's own, if it has one.
    IrqOut* irq = nullptr;

    /// The model's other wires, as streams of words. A queue hears the handle of each semaphore
    /// that rises, and the open contexts. A synchronizer names each semaphore that rises, and a
    /// watchdog sends 0 when it bites.
    std::deque<PulseOut<uint64_t>> inputs;
    std::deque<PulseOut<uint64_t>> outputs;

    /// What the transport tells a queue.
    PulseOut<Handle> transport_progress;

    /// None for a block that has wires which a seam does not carry.
    static std::optional<Kind> kind_of(const Component& block);

    Seam(const sc_module_name& name, Component& block);

    /// Sends a word on the model's output in its place.
    void speak(uint64_t word) const { speak_(word); }

    /// Whether the bus turns the access away before a block sees it: it has the wrong width for
    /// its register, or is no read or write.
    bool is_stopped_at_the_bus(const Payload& payload) const;

    /// Whether a bus error from that register is an answer, and not a sign of a mistake.
    bool declines(Address offset) const;

    /// "COUNT[3]", or "offset 0x30" where there is no register.
    std::string register_name(Address offset) const;

    /// Whether the model will change nothing until it is next accessed or woken, if that is known.
    std::optional<bool> is_at_rest() const;

    /// Whether the access makes the model drop all its work.
    bool is_flush(const Payload& payload) const;

    /// Whether that word, on that input, cuts short the model's work.
    bool interrupts_work(unsigned input, uint64_t word) const;

    void declare_state(State& state) override;

private:
    void drive_outputs() override;

    void open_synchronizer();
    void open_queue();
    uint64_t peek(Address offset) const;
    bool has_descriptor_in_hand() const;

    std::function<void(uint64_t)> speak_;
    PulseIn<Handle> semaphore_rose_;
    PulseIn<Handle> transport_progress_;
    PulseIn<> bite_;
    Input<uint64_t> open_contexts_{1};
    Timer repeat_levels_{*this, "repeat_levels"};

    /// The descriptor that a queue is blocked on, until something wakes it.
    std::optional<maia_descriptor> blocked_;
    std::optional<Listener<QueueProgress>> progress_;
};

}  // namespace maia
