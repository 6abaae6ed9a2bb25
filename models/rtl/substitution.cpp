#include "models/rtl/substitution.hpp"

#include <fmt/format.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "models/rtl/adoption.hpp"
#include "models/rtl/lockstep.hpp"
#include "models/rtl/lockstep_pair.hpp"
#include "models/rtl/trace_reader.hpp"

namespace maia {

namespace {

bool can_trace(const Seam& seam) {
    return seam.kind == Seam::Kind::kSynchronizer || seam.kind == Seam::Kind::kQueue;
}

void check_fit(const Seam& seam, const BlockSpec& spec) {
    const auto check = [&](std::string_view what, size_t count, size_t needed, size_t spare = 0) {
        if (count < needed || count > needed + spare) {
            throw BindError(fmt::format(
                "to replace {}, a block must have {}{} of '{}', not {}", seam.model.name(), needed,
                spare != 0 ? fmt::format(" or {}", needed + spare) : "", what, count));
        }
    };
    check("targets", spec.targets.size(), 1);
    check("masters", spec.masters.size(), seam.bus != nullptr ? 1 : 0);
    check("interrupts", spec.interrupts.size(), 1);
    check("pulses_in", spec.pulses_in.size(), seam.inputs.size());
    check("pulses_out", spec.pulses_out.size(), seam.outputs.size(), can_trace(seam) ? 1 : 0);
}

/// Leads all that would reach the model to a block, and back.
class StandIn : public Component, private Interposer {
public:
    StandIn(const sc_module_name& name, Seam& seam, Block& block) : Component(name), seam_(seam) {
        seam.model.interpose(*this);
        to_block_.bind(*block.targets[0]);
        block.interrupts[0].connect(irq_);
        irq_.on_change([this] { seam_.irq->set(irq_.get()); });
        for (size_t index = 0; index < seam.inputs.size(); ++index) {
            seam.inputs[index].connect(block.pulses_in[index]);
        }
        if (!seam.outputs.empty()) {
            block.pulses_out[0].connect(output_);
            output_.on_pulse([this](uint64_t word) { seam_.speak(word); });
        }
        if (seam.bus != nullptr) {
            connect_master(block);
        }
        if (block.pulses_out.size() > seam.outputs.size()) {
            trace_.emplace("trace", seam, block.buses.empty() ? nullptr : block.buses[0]);
            block.pulses_out.back().connect(trace_->words);
        }
    }

private:
    /// The block checks its accesses as the model would, and then uses the model's way out.
    void connect_master(Block& block) {
        block.buses[0]->guard_with(seam_.bus->grants());
        seam_.transport_progress.connect(block.transport_progress);
        block.masters[0]->bind(from_block_.emplace("from_block"));
        from_block_->register_b_transport(this, &StandIn::pass_out);
        from_block_->register_transport_dbg(this, &StandIn::pass_out_debug);
    }

    void pass_out(Payload& payload, sc_core::sc_time& delay) {
        seam_.bus->socket->b_transport(payload, delay);
        // The model's socket would not pass on the end of a grant.
        payload.set_dmi_allowed(false);
    }

    unsigned pass_out_debug(Payload& payload) { return seam_.bus->socket->transport_dbg(payload); }

    void transport(Payload& payload, sc_core::sc_time& delay,
                   const std::function<void()>& onward) override {
        if (seam_.is_stopped_at_the_bus(payload)) {
            onward();
            return;
        }
        const Address offset = payload.get_address();
        to_block_->b_transport(payload, delay);
        payload.set_dmi_allowed(false);
        if (!payload.is_response_ok() && !seam_.declines(offset) && !scheduler().is_stopping()) {
            refuse(payload, delay,
                   fmt::format("{} of {}, which answered with an error",
                               seam_.register_name(offset), seam_.model.name()),
                   "the block's own model would say why");
        }
    }

    bool lets_debugger_through() const override { return false; }

    Seam& seam_;
    tlm_utils::simple_initiator_socket<StandIn> to_block_{"to_block"};
    std::optional<tlm_utils::simple_target_socket<StandIn>> from_block_;
    IrqIn irq_;
    PulseIn<uint64_t> output_;
    std::optional<TraceReader> trace_;
};

Lockstep::Reference model_as_reference(Seam& seam) {
    Lockstep::Reference reference{
        .name = seam.model.name(),
        .targets = 1,
        .pulses_in = seam.inputs.size(),
        .interrupts = {seam.irq},
        .is_at_rest = [&seam] { return seam.is_at_rest(); },
        .register_name = [&seam](unsigned, Address offset) { return seam.register_name(offset); }};
    if (seam.kind == Seam::Kind::kQueue) {
        reference.is_flush = [&seam](const Payload& payload) { return seam.is_flush(payload); };
    }
    if (seam.bus != nullptr) {
        reference.buses.push_back(seam.bus);
    }
    for (PulseOut<uint64_t>& output : seam.outputs) {
        reference.pulses_out.push_back(&output);
    }
    return reference;
}

/// Leaves the model at work, and has a device follow it.
class Shadow : public Lockstep, private Interposer {
public:
    Shadow(const sc_module_name& name, Seam& seam, const BlockSpec& device, const Initiator& who)
        : Lockstep(name, model_as_reference(seam), device, who), seam_(seam) {
        seam.model.interpose(*this);
        for (unsigned index = 0; index < seam.inputs.size(); ++index) {
            seam.inputs[index].connect(inputs_.emplace_back());
            inputs_.back().on_pulse([this, index](uint64_t word) {
                hear(index, word, seam_.interrupts_work(index, word));
            });
        }
    }

private:
    void transport(Payload& payload, sc_core::sc_time& delay,
                   const std::function<void()>& onward) override {
        if (seam_.is_stopped_at_the_bus(payload)) {
            onward();
        } else {
            Lockstep::transport(0, payload, delay, onward);
        }
    }

    bool lets_debugger_through() const override { return true; }

    Seam& seam_;
    std::deque<PulseIn<uint64_t>> inputs_;
};

}  // namespace

Substitute::Substitute(Component& model, Substitution substitution) {
    const Adoption adoption(model);
    seam_ = std::make_unique<Seam>("seam", model);
    const auto prepare = [this](BlockSpec& spec) {
        check_fit(*seam_, spec);
        spec.ties_if_present.emplace("unit", seam_->unit);
        spec.quiet_errors = true;
    };
    auto& [device, lockstep, reference] = substitution;
    prepare(device);
    const Initiator who =
        seam_->bus != nullptr ? seam_->bus->initiator : Initiator{.name = model.name()};
    if (lockstep && !reference) {
        wiring_ = std::make_unique<Shadow>("lockstep", *seam_, device, who);
        return;
    }
    if (lockstep) {
        prepare(reference.value());
    }
    std::unique_ptr<Block> block =
        lockstep ? make_lockstep("pair", device, reference.value(), who, seam_->outputs.size())
                 : make_block("rtl", device, who);
    keeps_reports_informed_ =
        !can_trace(*seam_) || block->pulses_out.size() > seam_->outputs.size();
    wiring_ = std::make_unique<StandIn>("stand_in", *seam_, *block);
    block_ = std::move(block);
}

Substitute::~Substitute() = default;

BlockSpec stock_rtl(Seam::Kind kind, const std::filesystem::path& library, Frequency clock) {
    BlockSpec spec{.library = library,
                   .clock = "clk",
                   .reset = "rst_n",
                   .reset_cycles = 2,
                   .frequency = clock,
                   .idle = "idle",
                   .targets = {{{"apb_"}, Protocol::kApb4}},
                   .interrupts = {"irq"},
                   .pulses_out = {{"wake_"}, {"trace_"}}};
    if (kind == Seam::Kind::kQueue) {
        spec.masters = {{.ports = {"axi_"}, .user_is_context = true}};
        spec.pulses_in = {{"wake_"}, {"contexts_"}};
        spec.pulses_out = {{"trace_"}};
    }
    return spec;
}

}  // namespace maia
