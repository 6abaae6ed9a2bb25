// Turns the trace words of a block that has replaced a queue or a synchronizer into the events that
// the model would have emitted, so that reports need not know the difference. See trace.rdl.
#pragma once

#include <vector>

#include "models/package/seam.hpp"

namespace maia {

class TraceReader : public Component {
public:
    PulseIn<uint64_t> words;

    /// `bus` is the block's own, if it has one. Its accesses are given their descriptor's tag.
    TraceReader(const sc_module_name& name, const Seam& seam, BusMaster* bus);

    void declare_state(State& state) override;

private:
    /// A descriptor, as it lies in memory.
    struct Held {
        maia_descriptor descriptor{};

        void declare_state(State& state) { state.layout("descriptor", descriptor); }
    };

    void drive_outputs() override;

    void read_queue_word(uint64_t word);
    void fetch(Address address);
    void hold(const maia_descriptor& descriptor);
    void report(QueueProgress::Step step);

    const Seam& seam_;
    BusMaster* bus_;
    Held held_;
    std::vector<Held> chains_;
    uint32_t fetch_context_ = 0;
    Address fault_address_ = 0;

    // Each word sets both. A reset clears only the first, and so shows.
    bool has_heard_ = false;
    bool had_heard_ = false;
};

}  // namespace maia
