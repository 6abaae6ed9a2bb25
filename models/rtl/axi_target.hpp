// AXI4 and AXI4-Lite, with the design as the subordinate. One incrementing burst is under way at a
// time, each with the next ID.
#pragma once

#include "models/rtl/adapter.hpp"
#include "models/rtl/axi_pins.hpp"

namespace maia {

class AxiTarget : public TargetAdapter {
public:
    AxiTarget(Design& design, const TargetSpec& spec, Chance stall);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override;
    const Pin& awaited() const override;
    unsigned address_bits() const override;

    void declare_state(State& state) override {
        TargetAdapter::declare_state(state);
        state.field("write_answers", write_answers_);
        state.field("read_data", read_data_);
        state.field("stall", stall_);
        state.field("bursts", bursts_);
    }

private:
    struct Burst {
        bool is_write;
        uint64_t id;
        Address word;  ///< Of the next beat.
        unsigned beats_left;
        bool address_taken = false;
        bool failed = false;
    };

    PinAccess::Result check(const PinAccess& access) const override;

    const AxiPins::Request& request() const { return burst_->is_write ? pins_.aw : pins_.ar; }

    void begin_burst(const PinAccess& access);
    void sample_write_answer();
    void sample_read_data();
    void read_answer(const Pin& id, const Pin& response);
    void end_burst();

    AxiPins pins_;
    bool is_lite_;
    Offer write_answers_;
    Offer read_data_;
    Chance stall_;

    std::optional<Burst> burst_;
    std::optional<Address> resume_at_;  ///< Where the present access's next burst begins.
    bool offers_address_ = false;
    bool offers_data_ = false;
    uint64_t bursts_ = 0;
};

}  // namespace maia
