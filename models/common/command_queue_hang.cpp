// How an engine hangs, how its queue notices, and what the two kinds of reset do about it.

#include "models/common/command_queue.hpp"
#include "models/common/probe.hpp"

namespace maia {

namespace {

constexpr uint64_t kOverdueCycles = 16'384;

}  // namespace

bool CommandQueue::can_suffer(Injection::Kind kind) const {
    return kind == Injection::Kind::kHungEngine;
}

void CommandQueue::inject(const Injection& fault) {
    resets_needed_ = std::max(resets_needed_, fault.count);
    disturbed_ = was_disturbed_ = true;
}

void CommandQueue::watch_for_hangs() {
    overdue_.on_expiry([this] {
        regs.status.set_hung(true);
        regs.intr_state.set_hung(true);
        drive_outputs();
    });
}

void CommandQueue::miss_step() {
    if (!regs.status.hung() && !overdue_.is_set()) {
        overdue_.set_after(clock_.cycles(kOverdueCycles));
        emit(QueueHung{now(), bus.initiator});
    }
}

/// The queue's place, in its ring and its chains, is not part of the engine.
void CommandQueue::revive() {
    if (--resets_needed_ != 0) {
        return;
    }
    regs.status.set_hung(false);
    if (regs.status.state() == MAIA_QUEUE_STATE_RUNNING && descriptor_.opcode != MAIA_OPCODE_NOP &&
        descriptor_.opcode != MAIA_OPCODE_CHAIN) {
        halt({MAIA_QUEUE_ERROR_HUNG, regs.current.value()});
    } else {
        process_.set_by(access_time());
    }
}

void CommandQueue::drive_outputs() {
    if (was_disturbed_ && !disturbed_) {
        resets_needed_ -= std::min(resets_needed_, 1U);
        disturbed_ = was_disturbed_ = resets_needed_ != 0;
        report(QueueProgress::Step::kFlushed);
    }
    InterruptingPeripheral::drive_outputs();
}

}  // namespace maia
