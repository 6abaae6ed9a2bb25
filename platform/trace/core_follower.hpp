// Follows one core's instructions for the instruction log, the coverage and the profile.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/trace/instruction_log.hpp"
#include "platform/trace/profile.hpp"
#include "platform/trace/programs.hpp"

namespace maia::trace {

/// It takes the place of a debugger. For a profile alone, the core runs freely between samples.
class CoreFollower final : public CoreDebugger {
public:
    /// What is null, or false, is not wanted.
    struct Uses {
        LogFile* log = nullptr;
        Profile* profile = nullptr;
        bool coverage = false;
    };

    /// All that it is given must outlive it.
    CoreFollower(Core& core, Programs& programs, const Uses& uses);
    ~CoreFollower() { core_.attach(nullptr); }

    CoreFollower(const CoreFollower&) = delete;
    CoreFollower& operator=(const CoreFollower&) = delete;

    void begin_turn(bool leaves_reset) override;
    void end_turn() override { turn_ended_at_ = core_.registers().clock; }
    void before_instruction() override;
    void after_instruction() override;
    void accessed_ram(uint64_t /*address*/, unsigned /*size*/, bool /*writes*/) override {}

private:
    void aim();

    Core& core_;
    Programs& programs_;
    Profile* profile_;
    std::optional<InstructionLog> log_;
    bool sees_every_instruction_;

    std::vector<Program*> held_;
    std::optional<riscv::Privilege> held_under_;
    Address pc_ = 0;

    // In cycles.
    uint64_t next_sample_;
    uint64_t turn_ended_at_ = 0;
};

}  // namespace maia::trace
