#include "models/memory/hbm_controller.hpp"

#include <fmt/format.h>

#include <bit>

namespace maia {

namespace {

/// The steps of the start-up, as bits of CONTROL.
enum Step : unsigned {
    kPower = MAIA_HBM_CONTROLLER__CONTROL__POWER_bp,
    kReleaseReset = MAIA_HBM_CONTROLLER__CONTROL__RELEASE_RESET_bp,
    kTrain = MAIA_HBM_CONTROLLER__CONTROL__TRAIN_bp,
    kInitialise = MAIA_HBM_CONTROLLER__CONTROL__INITIALISE_bp,
    kEnable = MAIA_HBM_CONTROLLER__CONTROL__ENABLE_bp,
};

std::string_view name_of(unsigned step) {
    return regs::HbmController::kControlFields[step].name;
}

}  // namespace

HbmController::HbmController(const sc_module_name& name, const HbmConfig& config)
    : Peripheral(name),
      config_(config),
      channel_(this->name(), config.stack),
      random_(this->name()) {
    accesses.register_b_transport(this, &HbmController::serve);
    regs.control.on_write([this] { change_control(); });
    step_end_.on_expiry([this] { finish_step(); });
}

void HbmController::declare_state(State& state) {
    Peripheral::declare_state(state);
    state.field("channel", channel_);
    state.field("random", random_);
    state.field("step_end", step_end_);
    state.field("steps_taken", steps_taken_);
    state.field("last_step_at", last_step_at_);
}

void HbmController::drive_outputs() {
    enabled.set(steps_taken_ > kEnable);
}

void HbmController::serve(Payload& payload, sc_core::sc_time& delay) {
    if (enabled.get()) {
        channel_.carry(payload, delay);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        return;
    }
    const char* lacks = !regs.status.trained()       ? "trained"
                        : !regs.status.initialised() ? "initialised"
                                                     : "enabled";
    refuse(payload, delay, fmt::format("HBM before {} was {}", name(), lacks),
           fmt::format("finish its start-up first: the next step is {}.CONTROL.{}", name(),
                       name_of(steps_taken_)));
}

void HbmController::change_control() {
    const uint64_t control = regs.control.value();
    const unsigned wanted = std::bit_width(control);
    if (wanted == steps_taken_ && std::has_single_bit(control + 1)) {
        return;
    }
    // Name the omission that matters most: training, for the steps that need it.
    std::optional<Omission> omission;
    if (wanted > steps_taken_) {
        omission = omission_before(wanted - 1);
    }
    if (!omission && !std::has_single_bit(control + 1)) {
        omission = {fmt::format("with {} clear", name_of(std::countr_one(control))),
                    "keep the bits of the earlier steps set"};
    }
    if (omission) {
        refuse_field(name_of(wanted - 1), omission->why, omission->note);
        return;
    }
    step_end_.cancel();
    if (wanted > steps_taken_) {
        begin(wanted - 1);
    }
    steps_taken_ = wanted;
    last_step_at_ = access_time();
    regs.status.set_trained(regs.status.trained() && wanted > kTrain);
    regs.status.set_initialised(regs.status.initialised() && wanted > kInitialise);
}

std::optional<HbmController::Omission> HbmController::omission_before(unsigned step) const {
    if (step > kTrain && !regs.status.trained()) {
        return Omission{"before training finished",
                        "set CONTROL.train and wait for STATUS.trained first"};
    }
    if (step > kInitialise && !regs.status.initialised()) {
        return Omission{"before initialisation finished",
                        "set CONTROL.initialise and wait for STATUS.initialised first"};
    }
    if (step > steps_taken_) {
        return Omission{"out of turn", fmt::format("set CONTROL.{} first", name_of(steps_taken_))};
    }
    const Time pause = step == kReleaseReset ? config_.reset_time
                       : step == kTrain      ? config_.settling_time
                                             : Time{};
    if (const Time passed = access_time() - last_step_at_; pause > Time{} && passed < pause) {
        return Omission{fmt::format("only {} after CONTROL.{}",
                                    format_time(std::max(passed, Time{})), name_of(step - 1)),
                        fmt::format("wait at least {}", format_time(pause))};
    }
    return std::nullopt;
}

void HbmController::begin(unsigned step) {
    if (step == kTrain) {
        const Time half = config_.training_time / 2;
        step_end_.set(access_time() + half + Time{random_.below(half.count())});
    } else if (step == kInitialise) {
        step_end_.set(access_time() + config_.initialisation_time);
    }
}

void HbmController::finish_step() {
    if (regs.status.trained()) {
        regs.status.set_initialised(true);
        erase.pulse();
    } else {
        regs.status.set_trained(true);
    }
}

}  // namespace maia
