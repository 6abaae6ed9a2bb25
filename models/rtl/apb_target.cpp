#include "models/rtl/apb_target.hpp"

namespace maia {

ApbTarget::ApbTarget(Design& design, const BusPorts& ports, Chance stall) : stall_(stall) {
    BusBinder bus(design, ports, "APB4");
    psel_ = bus.required("psel", Flow::kInput);
    penable_ = bus.required("penable", Flow::kInput);
    pwrite_ = bus.required("pwrite", Flow::kInput);
    paddr_ = bus.required("paddr", Flow::kInput, kAnyWord);
    pwdata_ = bus.data("pwdata", Flow::kInput);
    prdata_ = bus.required("prdata", Flow::kOutput, {pwdata_.width(), pwdata_.width()});
    pstrb_ = bus.strobes("pstrb", Flow::kInput, pwdata_);
    pready_ = bus.optional("pready", Flow::kOutput, kOneBit, 1);
    pslverr_ = bus.optional("pslverr", Flow::kOutput);
    bus.optional("pprot", Flow::kInput, kAnyWord);
    bus.finish();
}

void ApbTarget::drive(Time /*edge*/) {
    if (phase_ != Phase::kIdle) {
        phase_ = Phase::kAccess;
        penable_.drive(true);
        return;
    }
    const PinAccess* access = current();
    const bool begins = access != nullptr && !stall_.strikes();
    psel_.drive(begins);
    penable_.drive(false);
    if (!begins) {
        set_resting(access == nullptr);
        return;
    }
    const unsigned lanes = pwdata_.bytes().size();
    const bool is_write = access->direction == Direction::kWrite;
    phase_ = Phase::kSetup;
    word_ = word_.value_or(access->address - access->address % lanes);
    paddr_.set_address(*word_);
    pwrite_.drive(is_write);
    pstrb_.set(is_write ? access->strobes(*word_, lanes) : 0);
    if (is_write) {
        access->put(*word_, pwdata_);
    }
}

void ApbTarget::sample(Time /*edge*/) {
    if (phase_ != Phase::kAccess || !pready_.is_high()) {
        return;
    }
    phase_ = Phase::kIdle;
    count_transfer();
    const PinAccess& access = *current();
    const bool failed = pslverr_.is_high();
    if (access.direction == Direction::kRead && !failed) {
        access.take(*word_, prdata_);
    }
    *word_ += pwdata_.bytes().size();
    if (failed || *word_ >= access.end()) {
        word_.reset();
        complete(failed ? PinAccess::Result::kError : PinAccess::Result::kDone);
    }
}

void ApbTarget::reset() {
    TargetAdapter::reset();
    phase_ = Phase::kIdle;
    word_.reset();
    psel_.drive(false);
    penable_.drive(false);
}

PinAccess::Result ApbTarget::check(const PinAccess& access) const {
    return check_strobes(access, pstrb_, pwdata_);
}

}  // namespace maia
