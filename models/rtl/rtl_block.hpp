// A Verilated design with an adapter on each of its buses. A reset reaches its insides through the
// reset pin.
#pragma once

#include "models/common/target.hpp"
#include "models/common/timed_queue.hpp"
#include "models/rtl/axi_master.hpp"
#include "models/rtl/block.hpp"
#include "models/rtl/clock.hpp"
#include "models/rtl/streams.hpp"

namespace maia {

class RtlBlock final : public Block, private Clocked {
public:
    /// Throws BindError.
    RtlBlock(const sc_module_name& name, const RtlTable& table, const BlockSpec& spec,
             const Initiator& who);
    ~RtlBlock() override;

    std::optional<bool> is_idle() const override;
    void trace(WaveSink& sink, Time from, Time until) override;
    uint64_t cycles_run() const override { return cycles_run_; }

    void declare_state(State& state) override;

private:
    class Port;

    /// Something that the design has put out, ahead of the scheduler.
    struct Output {
        bool is_pulse;
        size_t index;
        uint64_t value;

        void declare_state(State& state);
    };

    struct Interrupt {
        Pin pin;
        bool level = false;
        unsigned changes_queued = 0;
        bool shown = false;  ///< On the wire.

        void declare_state(State& state);
    };

    // rtl_block_binding.cpp
    void bind_targets();
    void bind_masters(const Initiator& who);
    void bind_wires();
    void bind_ties();
    Chance stalls_for(std::string_view kind, size_t index) const;

    void declare_insides(State& state);
    void drive_outputs() override;
    void begin_reset();
    void show_interrupt(size_t index, bool level);

    bool has_work() const override;
    void run_alone(Time limit, const Scheduler& others) override;
    void run_cycle(Time edge) override;
    void run_reset_cycle(Time edge);
    void settle(bool clock, Time time);
    void wake();
    void reset_adapters();

    template <class Work>
    void for_each_awake(Work work);

    void serve(TargetAdapter& adapter, Payload& payload, sc_core::sc_time& delay);
    void carry(TargetAdapter& adapter, PinAccess& access);
    void step_within_access();
    void answer(Payload& payload, const sc_core::sc_time& delay, PinAccess::Result result);

    void put_out(Time edge, Output output);
    void deliver_outputs();
    void fail(Time edge, std::string_view cause);

    BlockSpec spec_;
    Design design_;
    Pin clock_, reset_, idle_;
    std::vector<Interrupt> interrupt_pins_;
    std::vector<std::unique_ptr<AxiMaster>> axi_masters_;
    std::vector<std::unique_ptr<Adapter>> adapters_;  ///< All the others.
    std::vector<std::unique_ptr<Port>> ports_;

    TimedQueue<Output> outputs_;
    Timer deliverer_{*this, "outputs"};

    /// Of the reset, and the one after it in which the design first sees the pin released.
    unsigned reset_cycles_left_ = 0;
    bool has_begun_ = false;  ///< The one field that a reset clears, and so shows by.
    bool has_failed_ = false;
    uint64_t cycles_run_ = 0;
    const Initiator* served_ = nullptr;

    Time trace_from_ = kNever;
    Time trace_until_ = kNever;
};

/// The socket of one bus on which the design answers.
class RtlBlock::Port : public Target {
public:
    Port(const sc_module_name& name, RtlBlock& block, TargetAdapter& adapter)
        : Target(name), block_(block), adapter_(adapter) {}

private:
    void transport(Payload& payload, sc_core::sc_time& delay) override {
        block_.serve(adapter_, payload, delay);
    }

    RtlBlock& block_;
    TargetAdapter& adapter_;
};

}  // namespace maia
