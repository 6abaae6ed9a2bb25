// Draws each semaphore's count, and an arrow from each signal to the wait that consumed it.
//
// A wait consumes the oldest signals. A signal is drawn only then, since Perfetto gives each arrow
// a number of its own: so one that several waits share is drawn once for each.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "models/common/probe.hpp"
#include "models/sync/synchronizer.hpp"
#include "platform/check/register_map.hpp"
#include "platform/trace/perfetto_writer.hpp"

namespace maia::trace {

class SignalArrows {
public:
    explicit SignalArrows(PerfettoWriter& writer) : writer_(writer) {}

    /// `actor` is the track of the access's initiator. A take adds its arrows to `arrived`, and the
    /// caller must draw the event that they reach.
    void on_access(const RegisterAccessed& access, const SemaphoreAccess& use, Track actor,
                   std::vector<uint64_t>& arrived);

    /// Call it after any register access. What that does not account for, a barrier has done.
    void draw_barriers();

    /// "xpu0.cluster1.sync[3]".
    std::string_view name_of(Handle handle) { return semaphore(handle).name; }

    /// Draws the signals that nobody has waited for.
    void finish();

private:
    struct Signal {
        Track track = kNoTrack;
        Time time{};
        uint64_t amount = 0;
    };

    struct Semaphore {
        std::string name;
        Track synchronizer = kNoTrack;
        Track counter = kNoTrack;
        std::deque<Signal> signals;
        uint64_t total = 0;  ///< Of `signals`.
    };

    /// The semaphore, and a transport's `origin` and `origin_xpu`.
    using Route = std::tuple<Handle, Handle, unsigned>;

    Semaphore& semaphore(Handle handle);
    void on_change(const SemaphoreChanged& change);
    std::optional<uint64_t> count_after(const SemaphoreAccess& use);
    Signal departure_of(const Route& route, Signal landing);

    void add(Semaphore& to, const Signal& signal);
    void take(Semaphore& from, uint64_t amount, Time time, std::vector<uint64_t>* arrived);
    void assume_count(Semaphore& of, uint64_t count);

    PerfettoWriter& writer_;
    std::unordered_map<Handle, Semaphore> semaphores_;
    std::map<Route, std::deque<Signal>> departures_;
    uint64_t last_arrow_ = 0;

    /// Those of the access under way, which is reported after them.
    std::vector<SemaphoreChanged> changes_;
    Listener<SemaphoreChanged> listener_{[this](const auto& change) { on_change(change); }};
};

}  // namespace maia::trace
