// What a checkpoint holds of Verilated RTL, and of the bursts that it has under way.

#include "models/rtl/rtl_block.hpp"

namespace maia {

void RtlBlock::declare_state(State& state) {
    state.field("has_begun", has_begun_);
    declare_behind_reset_pin(state, [this](State& insides) { declare_insides(insides); });
}

void RtlBlock::declare_insides(State& state) {
    design_.declare_state(state, spec_.library);
    declare_edge(state);
    for (size_t index = 0; index < adapters_.size(); ++index) {
        state.field(indexed_name("adapter", index), *adapters_[index]);
    }
    for (size_t index = 0; index < axi_masters_.size(); ++index) {
        state.field(indexed_name("master", index), *axi_masters_[index]);
    }
    state.field("interrupts", interrupt_pins_);
    state.field("outputs", outputs_);
    state.field("deliverer", deliverer_);
    state.field("reset_cycles_left", reset_cycles_left_);
    state.field("has_failed", has_failed_);
    state.field("cycles_run", cycles_run_);
}

void RtlBlock::Output::declare_state(State& state) {
    state.field("is_pulse", is_pulse);
    state.field("index", index);
    state.field("value", value);
}

void RtlBlock::Interrupt::declare_state(State& state) {
    state.field("level", level);
    state.field("changes_queued", changes_queued);
    state.field("shown", shown);
}

void AxiMaster::declare_state(State& state) {
    Adapter::declare_state(state);
    state.field("runner", runner);
    state.field("reads", reads_);
    state.field("writes", writes_);
    state.field("write_data", write_data_);
    BurstRunner::declare_bursts(state, "awaiting_data", awaiting_data_);
    state.field("cycles_without_address", cycles_without_address_);
    state.field("stall", stall_);
    state.field("error", error_);
}

void AxiMaster::Side::declare_state(State& state) {
    state.field("requests", requests);
    state.field("open", open);
    BurstRunner::declare_bursts(state, "answers", answers);
    BurstRunner::declare_burst(state, "answering", answering);
    state.field("offers", offers);
    state.field("answer_at", answer_at);
}

void BurstRunner::declare_state(State& state) {
    if (is_running_) {
        state.cannot_be_saved("one of its bursts is waiting in a TLM model");
    }
    state.field("process", process_);
    declare_bursts(state, "waiting", waiting_);
    state.field("runs_done", progress_.runs_done);
    state.field("bytes_requested", progress_.bytes_requested);
    state.field("read_position", read_position_);
    state.field("is_deferred", is_deferred_);
    state.field("tag", port.bus.initiator.tag);
}

void BurstRunner::declare_burst(State& state, std::string_view name, BurstPointer& burst) {
    state.group(name, [&] {
        bool present = burst != nullptr;
        state.field("present", present);
        if (!present) {
            burst.reset();
            return;
        }
        if (!burst) {
            burst = std::make_unique<AxiBurst>();
        }
        state.field("direction", burst->direction);
        state.field("address", burst->address);
        state.field("beats", burst->beats);
        state.field("size", burst->size);
        state.field("type", burst->type);
        state.field("is_modifiable", burst->is_modifiable);
        state.field("id", burst->id);
        state.field("user", burst->user);
        state.field("is_doomed", burst->is_doomed);
        state.field("data", burst->data);
        state.field("strobes", burst->strobes);
        state.field("has_gaps", burst->has_gaps);
        state.field("beats_moved", burst->beats_moved);
        state.field("asked_at", burst->asked_at);
        state.field("answered_at", burst->answered_at);
        state.field("response", burst->response);
    });
}

void BurstRunner::declare_bursts(State& state, std::string_view name,
                                 std::deque<BurstPointer>& bursts) {
    state.group(name, [&] {
        size_t size = bursts.size();
        state.field("size", size);
        bursts.resize(size);
        for (BurstPointer& burst : bursts) {
            declare_burst(state, "", burst);
        }
    });
}

}  // namespace maia
