// Carries out a design's AXI bursts on the platform's bus, in the order of asking.
//
// A burst pays the latencies of its path, and takes no bandwidth but that of the design's own pins.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "models/rtl/axi_burst.hpp"
#include "models/rtl/master_port.hpp"

namespace maia {

class BurstRunner {
public:
    using BurstPointer = std::unique_ptr<AxiBurst>;

    MasterPort port;

    /// `answer` gets each burst back, with its outcome.
    BurstRunner(const sc_core::sc_object& block, const MasterSpec& spec, const Initiator& who,
                unsigned index, std::function<void(BurstPointer)> answer);

    /// Safe within a cycle. Memory that DMI has opened is served at once, since nothing else is due
    /// before the burst's time; any other burst waits for that time, and for a Process.
    void submit(BurstPointer burst);

    /// Carries out what is waiting, ahead of its time. Only from within a transaction.
    void run_waiting();

    /// Asks again for what was deferred.
    void retry();

    void reset();

    void declare_state(State& state);

    static void declare_burst(State& state, std::string_view name, BurstPointer& burst);
    static void declare_bursts(State& state, std::string_view name,
                               std::deque<BurstPointer>& bursts);

private:
    /// How far the first waiting burst has got.
    struct Progress {
        unsigned runs_done = 0;
        uint64_t bytes_requested = 0;
    };

    void take_identity(const AxiBurst& burst);
    bool is_direct(const AxiBurst& burst) const;

    /// False if it is deferred.
    bool carry_out(AxiBurst& burst);
    Response move_runs(AxiBurst& burst, Address offset, bool requests_only);
    Response collect(AxiBurst& burst, Address address);

    bool user_is_context_;
    std::function<void(BurstPointer)> answer_;
    Process process_;

    std::deque<BurstPointer> waiting_;
    Progress progress_;
    uint64_t read_position_ = 0;  ///< In the stream of all that was read from other XPUs.
    bool is_deferred_ = false;

    // A target may wait, or lead back to this block.
    bool is_running_ = false;
    uint64_t resets_ = 0;
};

}  // namespace maia
