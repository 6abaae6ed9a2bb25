#include "models/rtl/rtl_block.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/common/probe.hpp"

namespace maia {

std::optional<bool> RtlBlock::is_idle() const {
    if (!idle_.is_present()) {
        return std::nullopt;
    }
    return !has_work() && outputs_.next_due() == kNever &&
           std::ranges::none_of(axi_masters_, &AxiMaster::has_open_bursts);
}

void RtlBlock::trace(WaveSink& sink, Time from, Time until) {
    design_.trace(sink);
    trace_from_ = from;
    trace_until_ = until;
}

void RtlBlock::drive_outputs() {
    if (!std::exchange(has_begun_, true)) {
        begin_reset();
    }
    for (size_t index = 0; index < interrupts.size(); ++index) {
        interrupts[index].set(interrupt_pins_[index].shown);
    }
    if (has_work()) {
        keep_running();
    }
}

void RtlBlock::show_interrupt(size_t index, bool level) {
    interrupt_pins_[index].shown = level;
    interrupts[index].set(level);
}

void RtlBlock::begin_reset() {
    wake();
    reset_cycles_left_ = spec_.reset_cycles + 1;
    reset_adapters();
    outputs_ = {};
    for (Interrupt& interrupt : interrupt_pins_) {
        interrupt = {interrupt.pin};
    }
}

bool RtlBlock::has_work() const {
    return !has_failed_ && (!idle_.is_high() || reset_cycles_left_ != 0 ||
                            std::ranges::any_of(adapters_, &Adapter::is_busy) ||
                            std::ranges::any_of(axi_masters_, &AxiMaster::is_busy));
}

template <class Work>
void RtlBlock::for_each_awake(Work work) {
    for (const auto& master : axi_masters_) {
        work(*master);
    }
    for (const auto& adapter : adapters_) {
        if (!adapter->rests()) {
            work(*adapter);
        }
    }
}

void RtlBlock::reset_adapters() {
    for (const auto& master : axi_masters_) {
        master->reset();
    }
    for (const auto& adapter : adapters_) {
        adapter->reset();
    }
}

void RtlBlock::run_alone(Time limit, const Scheduler& others) {
    while (next_edge() <= std::min(limit, others.horizon()) && has_work()) {
        run_cycle(take_edge());
    }
}

void RtlBlock::run_cycle(Time edge) {
    try {
        if (reset_cycles_left_ != 0) [[unlikely]] {
            run_reset_cycle(edge);
            return;
        }
        ++cycles_run_;
        for_each_awake([edge](auto& adapter) { adapter.drive(edge); });
        settle(false, edge - period() / 2);
        for_each_awake([edge](auto& adapter) { adapter.sample(edge); });
        settle(true, edge);
    } catch (const DesignFault& fault) {
        fail(edge, fault.what());
        return;
    }
    for (Interrupt& interrupt : interrupt_pins_) {
        if (interrupt.pin.is_high() != interrupt.level) {
            interrupt.level = !interrupt.level;
            ++interrupt.changes_queued;
            const size_t index = &interrupt - interrupt_pins_.data();
            put_out(edge, {false, index, interrupt.level ? 1U : 0U});
        }
    }
}

void RtlBlock::run_reset_cycle(Time edge) {
    if (cycles_run_++ == 0) {
        // An asynchronous reset acts on an edge, so the pin must have had the other level.
        reset_.drive(spec_.reset_active_low);
        design_.evaluate(edge - period());
    }
    --reset_cycles_left_;
    reset_.drive(spec_.reset_active_low == (reset_cycles_left_ == 0));
    settle(false, edge - period() / 2);
    if (reset_cycles_left_ != 0) {
        settle(true, edge);
    }
}

inline void RtlBlock::settle(bool clock, Time time) {
    clock_.drive(clock);
    design_.evaluate(time);
    // Before the window, it shows only the states in which its clock may stop.
    if (trace_from_ != kNever && time < trace_until_ && (time >= trace_from_ || idle_.is_high()))
        [[unlikely]] {
        design_.dump(time);
    }
}

void RtlBlock::wake() {
    if (!has_work() || cycles_run_ == 0) {
        skip_to(now());
        keep_running();
    }
}

void RtlBlock::serve(TargetAdapter& adapter, Payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return;
    }
    const Time arrival = now() + from_sc(delay);
    while (has_work() && next_edge() - period() < arrival) {
        step_within_access();
    }
    skip_to(arrival);

    const auto* extension = payload.get_extension<Access>();
    const Initiator* const outer =
        std::exchange(served_, extension != nullptr ? extension->initiator : nullptr);
    const std::span<uint8_t> data = data_of(payload);
    std::vector<uint8_t> enables(payload.get_byte_enable_ptr() != nullptr ? data.size() : 0);
    for (size_t index = 0; index < enables.size(); ++index) {
        enables[index] = byte_enabled(payload, index) ? 1 : 0;
    }
    PinAccess::Result result = PinAccess::Result::kDone;
    const size_t width = address_span(payload);
    for (size_t start = 0; start < data.size() && result == PinAccess::Result::kDone;
         start += width) {
        const size_t size = std::min(width, data.size() - start);
        PinAccess access{direction_of(payload), payload.get_address(), data.subspan(start, size),
                         enables.empty() ? enables : std::span(enables).subspan(start, size)};
        carry(adapter, access);
        result = access.result;
    }
    delay = to_sc(std::max(next_edge() - period() - now(), Time{}));
    answer(payload, delay, result);

    // The cycle in which the bus goes quiet. An interrupt that the access has cleared falls now, or
    // a core that is running ahead would take it again.
    if (has_work()) {
        step_within_access();
    }
    for (size_t index = 0; index < interrupts.size(); ++index) {
        if (!interrupt_pins_[index].level && interrupt_pins_[index].changes_queued == 1) {
            show_interrupt(index, false);
        }
    }
    served_ = outer;
    if (has_work()) {
        keep_running();
    }
}

void RtlBlock::carry(TargetAdapter& adapter, PinAccess& access) {
    if (access.end() - 1 > low_bits(adapter.address_bits())) {
        access.result = PinAccess::Result::kBeyondPort;
        return;
    }
    if (has_failed_) {
        access.result = PinAccess::Result::kInterrupted;
        return;
    }
    adapter.submit(access);
    uint64_t transfers = adapter.transfers();
    for (uint64_t waited = 0; access.result == PinAccess::Result::kPending;) {
        step_within_access();
        if (adapter.transfers() != transfers) {
            transfers = adapter.transfers();
            waited = 0;
        } else if (reset_cycles_left_ == 0 && ++waited >= spec_.timeout_cycles) {
            fail(next_edge() - period(),
                 fmt::format("no answer to a {} of offset {:#x}: {} has stayed low for {} cycles",
                             access.direction == Direction::kRead ? "read" : "write",
                             access.address, adapter.awaited().name(), waited));
        }
    }
}

/// The design may need its own bursts answered before it can answer the access.
void RtlBlock::step_within_access() {
    step();
    for (const auto& master : axi_masters_) {
        master->runner.run_waiting();
    }
}

void RtlBlock::answer(Payload& payload, const sc_core::sc_time& delay, PinAccess::Result result) {
    const auto refuse_as = [&](std::string_view why, std::string_view note = {}) {
        refuse(payload, delay,
               fmt::format("{} bytes at offset {:#x} of {}, {}", payload.get_data_length(),
                           payload.get_address(), name(), why),
               note);
    };
    using Result = PinAccess::Result;
    if (has_failed_ || (result == Result::kError && spec_.quiet_errors)) {
        payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    } else if (result == Result::kError) {
        refuse_as("which answered with an error");
    } else if (result == Result::kNoStrobes) {
        refuse_as("whose bus has no byte strobes", "write whole words");
    } else if (result == Result::kWrongWay) {
        refuse_as("whose bus goes only the other way");
    } else if (result == Result::kBeyondPort) {
        refuse_as("whose address port is too narrow for that");
    } else if (result == Result::kInterrupted) {
        refuse_as("which was reset before it answered");
    }
}

void RtlBlock::put_out(Time edge, Output output) {
    outputs_.push(edge, Output(output));
    deliverer_.set_by(edge);
}

void RtlBlock::deliver_outputs() {
    while (outputs_.next_due() <= now()) {
        if (const Output output = outputs_.pop(); output.is_pulse) {
            pulses_out[output.index].pulse(output.value);
        } else {
            --interrupt_pins_[output.index].changes_queued;
            show_interrupt(output.index, output.value != 0);
        }
    }
    deliverer_.set(outputs_.next_due());
}

void RtlBlock::fail(Time edge, std::string_view cause) {
    if (std::exchange(has_failed_, true)) {
        return;
    }
    reset_adapters();
    emit(BlockFailed{edge, name(), fmt::format("cycle {}: {}", edge / period(), cause), served_});
}

}  // namespace maia
