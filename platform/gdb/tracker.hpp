// Follows the run, and calls out wherever the debugger wants it to stand still.
//
// The node stands still because that call does not return. The scheduler is never stopped, no timer
// is set and no core's turn is cut short, so no result or time can depend on the debugger.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "models/common/access_events.hpp"
#include "models/common/probe.hpp"
#include "models/cpu/core.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/gdb/descriptors.hpp"
#include "platform/gdb/errand.hpp"

namespace maia::gdb {

class Tracker {
public:
    /// Without a stop, it is the end of the errand or a rest.
    using Halt = std::function<void(const std::optional<Stop>&)>;

    /// The first halt is before the first instruction; or at once, if the cores have run before.
    Tracker(std::span<Core* const> cores, const Descriptors& descriptors, CoreSources& sources,
            Halt halt);
    ~Tracker();

    Tracker(const Tracker&) = delete;
    Tracker& operator=(const Tracker&) = delete;

    /// Call it from within a halt.
    void follow(Errand errand);

    /// How much of the wall clock may pass between two halts.
    void rest_every(std::chrono::nanoseconds interval);

    /// A position between cores' turns. For the end of the run, the caller gives the stop.
    void tick(std::optional<Stop> stop = std::nullopt);

    Position position() const { return position_; }

    /// What a search has found since this was last asked.
    std::optional<Finding> take_finding() { return std::exchange(finding_, std::nullopt); }

private:
    class Probe final : public CoreDebugger {
    public:
        Probe(Tracker& tracker, Core& target, unsigned index)
            : core(target), number(index), tracker_(tracker) {}

        void begin_turn(bool leaves_reset) override { tracker_.begin_turn(*this, leaves_reset); }
        void end_turn() override { tracker_.end_turn(); }
        void before_instruction() override { tracker_.before_instruction(*this); }
        void after_instruction() override { tracker_.after_instruction(*this); }
        void accessed_ram(uint64_t address, unsigned size, bool writes) override;

        Core& core;
        unsigned number;

    private:
        Tracker& tracker_;
    };

    /// The addresses of a watchpoint, as accesses name them.
    struct Watched {
        Watchpoint watchpoint;
        Range range;
        std::optional<Unit> private_to;
    };

    // tracker.cpp
    void begin_turn(Probe& probe, bool leaves_reset);
    void end_turn();
    void before_instruction(Probe& probe);
    void after_instruction(Probe& probe);
    void arrive(Position position, std::optional<Stop> stop);
    void aim();
    bool is_stepping(const Probe& probe) const;
    bool is_at_breakpoint(const Probe& probe) const;
    void set_breakpoints();

    // tracker_watching.cpp
    void set_watchpoints();
    void on_access(const MemoryAccessed& access);
    void on_hit(const MemoryAccessed& access, const Watchpoint& watchpoint);
    std::string describe(const MemoryAccessed& access);

    std::deque<Probe> probes_;
    const Descriptors& descriptors_;
    CoreSources& sources_;
    Halt halt_;

    Errand errand_;
    uint64_t errand_tick_ = 0;
    std::vector<Watched> watched_;
    std::optional<Listener<MemoryAccessed>> memory_;
    std::optional<Listener<RegisterAccessed>> registers_;

    Position position_;
    Probe* in_turn_ = nullptr;
    bool stops_at_next_ = true;  ///< Before whichever instruction comes.
    bool is_in_step_ = false;    ///< Its instruction is under way.
    std::optional<Stop> hit_;    ///< For the next position.
    std::optional<Finding> finding_;
    bool has_found_in_turn_ = false;

    std::chrono::nanoseconds rest_interval_{};
    std::chrono::nanoseconds next_rest_{};
    Listener<TimersDue> beats_{[this](const TimersDue&) { tick(); }};
};

}  // namespace maia::gdb
