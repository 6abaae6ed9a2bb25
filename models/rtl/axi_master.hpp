// AXI4 and AXI4-Lite, with the design as the manager. An exclusive access is an ordinary one, and
// so gets OKAY. Write data is taken only after its address. Read bursts are never interleaved.
#pragma once

#include "models/rtl/adapter.hpp"
#include "models/rtl/burst_runner.hpp"

namespace maia {

class AxiMaster final : public Adapter {
public:
    /// How many reads, and how many writes, may be open at once.
    static constexpr unsigned kMostOpen = 32;

    BurstRunner runner;

    /// It calls `wake` just before it comes to need the clock.
    AxiMaster(const sc_core::sc_object& block, Design& design, const BlockSpec& spec,
              unsigned index, const Initiator& who, std::function<void()> wake);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override;

    bool has_open_bursts() const { return reads_.open + writes_.open != 0; }

    void declare_state(State& state) override;

private:
    using BurstPointer = BurstRunner::BurstPointer;

    struct Side {
        Offer requests;
        unsigned open = 0;
        std::deque<BurstPointer> answers;
        BurstPointer answering;
        bool offers = false;

        /// A beat can be offered at any edge after this.
        Time answer_at = kNever;

        void find_next_answer();
        void declare_state(State& state);
    };

    BurstPointer accept(const AxiPins::Request& pins, Direction direction);
    void check(const AxiPins::Request& pins, const AxiBurst& burst) const;
    void take_read(Time edge);
    void take_write_address();
    void take_write_beat(Time edge);
    void wait_for_write_address();
    void submit(BurstPointer burst, Time edge);
    void take_answer(BurstPointer burst);

    void offer_read_beat();
    void offer_write_answer();
    void begin_answer(Side& side, const Pin& id, const Pin& response, const Pin& user) const;
    void close(Side& side);

    AxiPins pins_;
    Side reads_;
    Side writes_;
    Offer write_data_;
    std::deque<BurstPointer> awaiting_data_;
    std::vector<BurstPointer> spare_;

    uint64_t timeout_cycles_;
    uint64_t cycles_without_address_ = 0;
    bool tells_causes_;
    Chance stall_;
    Chance error_;
    std::function<void()> wake_;
};

}  // namespace maia
