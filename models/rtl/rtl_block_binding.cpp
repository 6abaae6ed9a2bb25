// How an RtlBlock is put together from its specification.

#include <fmt/format.h>

#include "models/common/probe.hpp"
#include "models/rtl/apb_target.hpp"
#include "models/rtl/axi_target.hpp"
#include "models/rtl/rtl_block.hpp"

namespace maia {

namespace {

void pass_on_text(void* /*reader*/, const char* text, size_t size) {
    emit(BlockPrinted{{text, size}});
}

std::unique_ptr<TargetAdapter> adapter_for(Design& design, const TargetSpec& spec, Chance stall) {
    switch (spec.protocol) {
        case Protocol::kApb4: return std::make_unique<ApbTarget>(design, spec.ports, stall);
        case Protocol::kStreamIn: return std::make_unique<StreamFeeder>(design, spec.ports, stall);
        case Protocol::kStreamOut: return std::make_unique<StreamDrain>(design, spec.ports, stall);
        case Protocol::kAxi4Lite:
        case Protocol::kAxi4: break;
    }
    return std::make_unique<AxiTarget>(design, spec, stall);
}

void tie(Design& design, const std::string& name, uint64_t value) {
    const Pin pin = design.bind(name, Flow::kInput, {1, UINT32_MAX}, "a tie-off");
    if ((value & ~pin.mask()) != 0) {
        throw BindError(fmt::format("{:#x} does not fit port '{}', whose width is {}", value,
                                    pin.name(), pin.width()));
    }
    pin.set(value);
}

}  // namespace

RtlBlock::RtlBlock(const sc_module_name& name, const RtlTable& table, const BlockSpec& spec,
                   const Initiator& who)
    : Block(name),
      Clocked(this->name(), std::max(spec.frequency.cycles(1), Time{2})),
      spec_(spec),
      design_(table, this->name(), pass_on_text) {
    if (spec.clock.empty() || spec.reset.empty()) {
        throw BindError("RTL needs the names of its 'clock' and 'reset' ports");
    }
    clock_ = design_.bind(spec.clock, Flow::kInput, kOneBit, "the clock");
    reset_ = design_.bind(spec.reset, Flow::kInput, kOneBit, "the reset");
    idle_ = spec.idle.empty() ? design_.stand_in(0)
                              : design_.bind(spec.idle, Flow::kOutput, kOneBit, "'idle'");
    bind_targets();
    bind_masters(who);
    bind_wires();
    bind_ties();
    design_.check_all_inputs_bound();
    deliverer_.on_expiry([this] { deliver_outputs(); });
}

RtlBlock::~RtlBlock() = default;

void RtlBlock::bind_targets() {
    for (const TargetSpec& target : spec_.targets) {
        const unsigned index = targets.size();
        auto adapter = adapter_for(design_, target, stalls_for("target", index));
        ports_.push_back(
            std::make_unique<Port>(indexed_name("target", index).c_str(), *this, *adapter));
        targets.push_back(&ports_.back()->socket);
        adapters_.push_back(std::move(adapter));
    }
}

void RtlBlock::bind_masters(const Initiator& who) {
    for (unsigned index = 0; index < spec_.masters.size(); ++index) {
        auto master =
            std::make_unique<AxiMaster>(*this, design_, spec_, index, who, [this] { wake(); });
        buses.push_back(&master->runner.port.bus);
        masters.push_back(&buses.back()->socket);
        axi_masters_.push_back(std::move(master));
    }
    transport_progress.on_pulse([this](Handle handle) {
        for (const auto& master : axi_masters_) {
            if (master->runner.port.bus.initiator.handle == handle) {
                master->runner.retry();
            }
        }
    });
}

void RtlBlock::bind_wires() {
    for (const std::string& port : spec_.interrupts) {
        interrupt_pins_.push_back({design_.bind(port, Flow::kOutput, kOneBit, "an interrupt")});
        interrupts.emplace_back();
    }
    for (const BusPorts& ports : spec_.pulses_in) {
        auto feeder =
            std::make_unique<WordFeeder>(design_, ports, stalls_for("in", pulses_in.size()));
        pulses_in.emplace_back().on_pulse([this, &words = *feeder](uint64_t word) {
            wake();
            words.push(word);
        });
        adapters_.push_back(std::move(feeder));
    }
    for (const BusPorts& ports : spec_.pulses_out) {
        const size_t index = pulses_out.size();
        pulses_out.emplace_back();
        adapters_.push_back(std::make_unique<WordDrain>(
            design_, ports, stalls_for("out", index),
            [this, index](Time edge, uint64_t word) { put_out(edge, {true, index, word}); }));
    }
}

void RtlBlock::bind_ties() {
    for (const auto& [port, value] : spec_.ties) {
        tie(design_, port, value);
    }
    for (const auto& [port, value] : spec_.ties_if_present) {
        if (design_.is_free_input(port)) {
            tie(design_, port, value);
        }
    }
}

Chance RtlBlock::stalls_for(std::string_view kind, size_t index) const {
    return {fmt::format("{}.{}{}.stalls", name(), kind, index), spec_.stress.stalls};
}

}  // namespace maia
