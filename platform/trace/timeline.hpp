// --trace: what each core, engine and link was doing, as a Perfetto timeline.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/common/channel.hpp"
#include "models/common/events.hpp"
#include "models/common/queue_events.hpp"
#include "models/cpu/core_ran.hpp"
#include "platform/report/console_lines.hpp"
#include "platform/trace/signal_arrows.hpp"

namespace maia::trace {

class Timeline {
public:
    /// Both must outlive it.
    Timeline(LogFile& file, const Selection& selection) : writer_(file, selection) {}

    /// Ends whatever is still under way.
    void finish(Time end);

private:
    /// Spells of work that follow each other closely, gathered to be drawn as one slice.
    struct Stretch {
        Time start{};
        Time end{};
        uint64_t amount = 0;  ///< Instructions, or bytes.
    };

    /// A core, an engine, or another initiator.
    struct Actor {
        Track track = kNoTrack;
        std::vector<uint64_t> arrived;  ///< Arrows whose end is yet to be drawn.
        Stretch running;                ///< A core's.
        unsigned open_slices = 0;       ///< An engine's.
        bool is_waiting = false;        ///< The innermost of them is a wait.
    };

    struct Link {
        bool is_known = false;
        Track track = kNoTrack;
        Track rate = kNoTrack;
        Stretch busy;
    };

    Actor& actor_of(const Initiator& initiator);

    void on_core(const CoreRan& turn);
    void draw_running(Actor& core);

    void on_queue(const QueueProgress& progress);
    void begin_waiting(Actor& engine, const QueueProgress& progress);
    void on_halt(const QueueHalted& halt);
    void end_slices(Actor& engine, Time time, unsigned count);

    void on_channel(const ChannelUsed& use);
    void draw_busy(Link& link, Time next_start);

    void on_register(const RegisterAccessed& access);
    void on_error(const GuestError& error);

    PerfettoWriter writer_;
    SignalArrows arrows_{writer_};
    std::map<std::string, Actor> actors_;
    std::unordered_map<uint64_t, Actor*> cores_and_engines_;
    std::vector<Link> links_;  ///< By the channel's number.
    std::vector<size_t> links_in_order_of_use_;

    Listener<CoreRan> cores_{[this](const auto& event) { on_core(event); }};
    Listener<QueueProgress> queues_{[this](const auto& event) { on_queue(event); }};
    Listener<QueueHalted> halts_{[this](const auto& event) { on_halt(event); }};
    Listener<ChannelUsed> channels_{[this](const auto& event) { on_channel(event); }};
    Listener<RegisterAccessed> registers_{[this](const auto& event) { on_register(event); }};
    Listener<GuestError> errors_{[this](const auto& event) { on_error(event); }};
    Listener<ConsoleLine> lines_{[this](const ConsoleLine& line) {
        writer_.mark(writer_.track(core_name(line.core)), line.time, "console",
                     {{"text", line.text}});
    }};
};

}  // namespace maia::trace
