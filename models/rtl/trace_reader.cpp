#include "models/rtl/trace_reader.hpp"

#include <maia/regs/trace.h>

#include "models/common/command_queue.hpp"
#include "models/sync/synchronizer.hpp"

namespace maia {

TraceReader::TraceReader(const sc_module_name& name, const Seam& seam, BusMaster* bus)
    : Component(name), seam_(seam), bus_(bus) {
    if (seam.kind == Seam::Kind::kQueue) {
        words.on_pulse([this](uint64_t word) { read_queue_word(word); });
        return;
    }
    words.on_pulse([unit = seam.unit](uint64_t word) {
        const unsigned number =
            (word & MAIA_TRACE__SYNC__SEMAPHORE_bm) >> MAIA_TRACE__SYNC__SEMAPHORE_bp;
        emit(SemaphoreChanged{now(), maia_handle(unit, number),
                              static_cast<uint32_t>(word & MAIA_TRACE__SYNC__COUNT_bm)});
    });
}

void TraceReader::declare_state(State& state) {
    state.field("held", held_);
    state.field("chains", chains_);
    state.field("fetch_context", fetch_context_);
    state.field("fault_address", fault_address_);
    state.field("has_heard", has_heard_);
    state.retained("had_heard", had_heard_);
}

void TraceReader::drive_outputs() {
    if (had_heard_ && !has_heard_) {
        had_heard_ = false;
        report(QueueProgress::Step::kFlushed);
    }
}

void TraceReader::read_queue_word(uint64_t word) {
    using Step = QueueProgress::Step;
    has_heard_ = had_heard_ = true;
    const uint64_t value = word & MAIA_TRACE__QUEUE__VALUE_bm;
    const maia_descriptor& descriptor = held_.descriptor;
    switch (word >> MAIA_TRACE__QUEUE__STEP_bp) {
        case MAIA_TRACE_STEP_FETCHING:
            fetch_context_ = value;
            hold({});
            break;
        case MAIA_TRACE_STEP_FETCHED:
            fetch(value);
            report(Step::kFetched);
            break;
        case MAIA_TRACE_STEP_BLOCKED: report(Step::kBlocked); break;
        case MAIA_TRACE_STEP_STARTED:
            if (descriptor.opcode == MAIA_OPCODE_CHAIN && descriptor.shape[0] != 0 &&
                descriptor.shape[1] != 0 && chains_.size() < CommandQueue::kMaxChainDepth) {
                chains_.push_back(held_);
            }
            report(Step::kStarted);
            break;
        case MAIA_TRACE_STEP_MOVED: {
            const bool reads = descriptor.opcode != MAIA_OPCODE_FILL;
            emit(BytesMoved{now(), bus_->initiator, reads ? descriptor.source.address : 0,
                            descriptor.destination.address, reads ? value : 0, value});
            break;
        }
        case MAIA_TRACE_STEP_COMPLETED: report(Step::kCompleted); break;
        case MAIA_TRACE_STEP_RESUMED:
            if (!chains_.empty()) {
                hold(chains_.back().descriptor);
                chains_.pop_back();
            }
            break;
        case MAIA_TRACE_STEP_FAILING: fault_address_ = value; break;
        case MAIA_TRACE_STEP_HALTED:
            emit(QueueHalted{now(), bus_->initiator,
                             static_cast<maia_queue_error>(static_cast<uint8_t>(value)),
                             fault_address_});
            break;
        case MAIA_TRACE_STEP_FLUSHED:
            chains_.clear();
            report(Step::kFlushed);
            break;
        default: break;
    }
}

/// A debugger's read is not translated, so the context's pages are looked up here.
void TraceReader::fetch(Address address) {
    maia_descriptor descriptor{};
    std::span rest(reinterpret_cast<uint8_t*>(&descriptor), sizeof descriptor);
    while (!rest.empty()) {
        const auto passage =
            bus_->grants().find(fetch_context_, address, Range::at(address, rest.size()));
        const uint64_t size = passage ? passage->range.last - address + 1 : 0;
        if (!passage || !seam_.bus->debug_read(address + passage->displacement, rest.first(size))) {
            break;
        }
        address += size;
        rest = rest.subspan(size);
    }
    hold(descriptor);
}

void TraceReader::hold(const maia_descriptor& descriptor) {
    held_.descriptor = descriptor;
    bus_->initiator.tag = descriptor.tag;
}

void TraceReader::report(QueueProgress::Step step) {
    emit(QueueProgress{now(), bus_->initiator, step, held_.descriptor});
}

}  // namespace maia
