#include "platform/trace/core_follower.hpp"

namespace maia::trace {

namespace {

/// Cores that run the same code are sampled at different places in it.
uint64_t first_sample_of(Unit core) {
    constexpr uint64_t kStagger = 389;
    return 1 + core * kStagger % Profile::kCyclesPerSample;
}

}  // namespace

CoreFollower::CoreFollower(Core& core, Programs& programs, const Uses& uses)
    : core_(core),
      programs_(programs),
      profile_(uses.profile),
      sees_every_instruction_(uses.coverage || uses.log != nullptr),
      next_sample_(first_sample_of(core.unit())) {
    if (uses.log != nullptr) {
        log_.emplace(*uses.log, core);
    }
    core_.attach(this);
}

/// The cycles that it has slept through do not count.
void CoreFollower::begin_turn(bool /*leaves_reset*/) {
    next_sample_ += core_.registers().clock - turn_ended_at_;
    aim();
}

void CoreFollower::before_instruction() {
    const riscv::HartState& state = core_.registers();
    // Firmware loads a kernel before it enters user mode.
    if (held_under_ != state.privilege) {
        held_under_ = state.privilege;
        held_ = programs_.held_by(core_);
    }
    pc_ = state.pc;
    if (log_) {
        log_->before_instruction();
    }
}

void CoreFollower::after_instruction() {
    if (sees_every_instruction_) {
        Program* program = program_at(held_, pc_);
        if (program != nullptr) {
            ++*program->runs_at(pc_);
        }
        if (log_) {
            log_->after_instruction(program);
        }
    }
    if (const uint64_t clock = core_.registers().clock;
        profile_ != nullptr && clock >= next_sample_) {
        // One stall may span several samples.
        const uint64_t samples = 1 + (clock - next_sample_) / Profile::kCyclesPerSample;
        next_sample_ += samples * Profile::kCyclesPerSample;
        profile_->sample(core_, programs_.held_by(core_), samples * Profile::kCyclesPerSample);
        aim();
    }
}

void CoreFollower::aim() {
    core_.hart().pause_from(sees_every_instruction_ ? 0 : next_sample_);
}

}  // namespace maia::trace
