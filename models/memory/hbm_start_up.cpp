// The HBM controller's start-up: the steps of CONTROL, and the procedures of COMMAND.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "models/memory/hbm_controller.hpp"

namespace maia {

namespace {

/// What each procedure takes that goes through the stack's test port, and is no training. Assumed.
constexpr Time kTestPortTime = 2us;

std::string_view step_name(unsigned step) {
    return regs::HbmController::kControlFields[step].name;
}

std::string_view procedure_name(unsigned procedure) {
    return regs::HbmController::kCommandFields[procedure].name;
}

uint64_t lowest_bits(unsigned count) {
    return (uint64_t{1} << count) - 1;
}

}  // namespace

unsigned HbmController::procedures_passed() const {
    return std::countr_one(regs.passed.value());
}

std::string HbmController::next_step() const {
    return steps_taken_ == kInitialise && procedures_passed() < kProcedures
               ? fmt::format("COMMAND.{}", procedure_name(procedures_passed()))
               : fmt::format("CONTROL.{}", step_name(steps_taken_));
}

void HbmController::change_control() {
    const uint64_t control = regs.control.value();
    const unsigned wanted = std::bit_width(control);
    if (control == lowest_bits(steps_taken_)) {
        return;
    }
    // Name the omission that matters most: training, for the steps that need it.
    std::optional<Omission> omission;
    if (wanted > steps_taken_) {
        omission = omission_before(wanted - 1);
    }
    if (!omission && control != lowest_bits(wanted)) {
        omission = {fmt::format("with {} clear", step_name(std::countr_one(control))),
                    "keep the bits of the earlier steps set"};
    }
    if (omission) {
        refuse_field(step_name(wanted - 1), omission->why, omission->note);
        return;
    }
    if (wanted <= kInitialise) {
        step_end_.cancel();
        regs.status.set_initialised(false);
        regs.status.set_self_refresh(false);
        regs.refresh.set_self_refresh(false);
    } else if (steps_taken_ == kInitialise) {
        step_end_.set(access_time() + config_.initialisation_time);
    }
    if (wanted <= kReleaseReset) {
        regs.passed.set(0);
        regs.status.set_failed(false);
        procedures_wanted_ = 0;
    }
    // The waits run from power and from the release of reset, not from a return to those steps.
    if (wanted <= kInitialise && std::min(wanted, steps_taken_) <= kReleaseReset) {
        last_step_at_ = access_time();
    }
    steps_taken_ = wanted;
}

std::optional<HbmController::Omission> HbmController::omission_before(unsigned step) const {
    if (step >= kInitialise && !regs.status.trained()) {
        return Omission{
            "before training finished",
            regs.status.busy()
                ? "wait for STATUS.trained first"
                : fmt::format("set {}, go on from there, and wait for STATUS.trained first",
                              next_step())};
    }
    if (step > kInitialise && !regs.status.initialised()) {
        return Omission{"before initialisation finished",
                        "set CONTROL.initialise and wait for STATUS.initialised first"};
    }
    if (step > steps_taken_) {
        return Omission{"out of turn", fmt::format("set {} first", next_step())};
    }
    return step == kReleaseReset ? too_soon(config_.reset_time) : std::nullopt;
}

std::optional<HbmController::Omission> HbmController::too_soon(Time pause) const {
    const Time passed = std::max(access_time() - last_step_at_, Time{});
    if (passed >= pause) {
        return std::nullopt;
    }
    return Omission{
        fmt::format("only {} after CONTROL.{}", format_time(passed), step_name(steps_taken_ - 1)),
        fmt::format("wait at least {}", format_time(pause))};
}

void HbmController::take_command() {
    const auto wanted = static_cast<unsigned>(regs.command.value());
    if (wanted == 0) {
        return;
    }
    if (const auto omission = omission_before_procedures(wanted)) {
        refuse_field(procedure_name(std::bit_width(wanted) - 1), omission->why, omission->note);
        return;
    }
    regs.passed.set(lowest_bits(std::countr_zero(wanted)));
    regs.status.set_failed(false);
    procedures_wanted_ = std::bit_width(wanted);
    begin_procedure(access_time());
}

std::optional<HbmController::Omission> HbmController::omission_before_procedures(
    unsigned wanted) const {
    if (steps_taken_ <= kReleaseReset) {
        return Omission{"while the stack is in reset", fmt::format("set {} first", next_step())};
    }
    if (steps_taken_ > kInitialise) {
        return Omission{"while the stack holds data", "clear CONTROL.initialise first"};
    }
    if (regs.status.busy()) {
        return Omission{"while a procedure is running", "wait for STATUS.busy to clear first"};
    }
    const unsigned kept = std::min<unsigned>(procedures_passed(), std::countr_zero(wanted));
    if (const unsigned missing = std::countr_one(lowest_bits(kept) | wanted);
        wanted >> missing != 0) {
        return Omission{fmt::format("before {} had passed", procedure_name(missing)),
                        fmt::format("set COMMAND.{} first", procedure_name(missing))};
    }
    const auto too_low = [](unsigned clocks, unsigned least) {
        return clocks != 0 && clocks < least;
    };
    if (regs.command.load_modes() && (too_low(regs.mode.read_latency(), least_read_latency()) ||
                                      too_low(regs.mode.write_latency(), least_write_latency()))) {
        return Omission{"with a latency in MODE that the stack cannot meet",
                        fmt::format("LEAST_MODE allows {} clocks for a read and {} for a write",
                                    least_read_latency(), least_write_latency())};
    }
    return too_soon(config_.settling_time);
}

void HbmController::begin_procedure(Time start) {
    if (procedures_passed() < kFirstTraining) {
        step_end_.set(start + kTestPortTime);
    } else {
        const Time half = config_.training_time / int64_t{kTrainings} / 2;
        step_end_.set(start + half + Time{random_.below(half.count())});
    }
}

void HbmController::finish_step() {
    if (steps_taken_ > kInitialise) {
        regs.status.set_initialised(true);
        refreshes_ = 0;
        refreshes_counted_at_ = now();
        erase.pulse();
    } else if (regs.trip.tripped() || !perform(procedures_passed())) {
        regs.status.set_failed(true);
        procedures_wanted_ = 0;
    } else {
        regs.passed.set(lowest_bits(procedures_passed() + 1));
        if (procedures_passed() < procedures_wanted_) {
            begin_procedure(now());
        }
    }
}

/// Returns whether the procedure passed.
bool HbmController::perform(unsigned procedure) {
    if (procedure == kIdentify) {
        identify();
    } else if (procedure == kTestLanes) {
        lanes_tested_ = true;
        return !first_bad_lane();
    } else if (procedure == kLoadModes) {
        load_modes();
    } else if (procedure == failing_procedure_ && trainings_to_fail_ != 0) {
        --trainings_to_fail_;
        return false;
    }
    return true;
}

void HbmController::identify() {
    regs.geometry.set_channels(hbm::kChannels);
    regs.geometry.set_banks(hbm::kBanks);
    regs.geometry.set_page_bytes(hbm::kPageBytes);
    regs.size_mib.set(config_.stack_size >> 20);
    regs.serial.set(serial_);
    regs.least_mode.set_read_latency(least_read_latency());
    regs.least_mode.set_write_latency(least_write_latency());
}

void HbmController::load_modes() {
    const auto above = [](unsigned clocks, unsigned least) {
        return std::max(clocks, least) - least;
    };
    extra_read_clocks_ = above(regs.mode.read_latency(), least_read_latency());
    extra_write_clocks_ = above(regs.mode.write_latency(), least_write_latency());
}

unsigned HbmController::least_read_latency() const {
    const Time clock = config_.stack.bandwidth.time_for(hbm::kBytesPerClock);
    return hbm::divide_up(config_.cas_latency.count(), clock.count());
}

/// Assumed.
unsigned HbmController::least_write_latency() const {
    return hbm::divide_up(least_read_latency(), 2);
}

}  // namespace maia
