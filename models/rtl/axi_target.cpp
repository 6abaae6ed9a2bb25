#include "models/rtl/axi_target.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace maia {

AxiTarget::AxiTarget(Design& design, const TargetSpec& spec, Chance stall)
    : pins_(design, spec.ports, spec.protocol == Protocol::kAxi4Lite ? "AXI4-Lite" : "AXI4",
            Flow::kInput),
      is_lite_(spec.protocol == Protocol::kAxi4Lite),
      write_answers_(pins_.b.valid, pins_.b.ready, {pins_.b.id, pins_.b.response}),
      read_data_(pins_.r.valid, pins_.r.ready,
                 {pins_.r.id, pins_.r.data, pins_.r.response, pins_.r.last}),
      stall_(stall) {}

void AxiTarget::drive(Time /*edge*/) {
    if (!burst_ && current() != nullptr) {
        begin_burst(*current());
    }
    if (burst_ && !burst_->address_taken && !offers_address_) {
        offers_address_ = !stall_.strikes();
    }
    if (burst_ && burst_->is_write && burst_->beats_left != 0 && !offers_data_ &&
        !stall_.strikes()) {
        offers_data_ = true;
        current()->put(burst_->word, pins_.w.data);
        pins_.w.strobes.set(current()->strobes(burst_->word, pins_.lanes));
        pins_.w.last.drive(burst_->beats_left == 1);
    }
    pins_.aw.valid.drive(offers_address_ && burst_->is_write);
    pins_.ar.valid.drive(offers_address_ && !burst_->is_write);
    pins_.w.valid.drive(offers_data_);
    pins_.b.ready.drive(burst_ && burst_->is_write && !stall_.strikes());
    pins_.r.ready.drive(burst_ && !burst_->is_write && !stall_.strikes());
}

void AxiTarget::sample(Time /*edge*/) {
    // The answers first, since none may come in the cycle that completes its request.
    sample_write_answer();
    sample_read_data();
    if (offers_address_ && request().ready.is_high()) {
        offers_address_ = false;
        burst_->address_taken = true;
        count_transfer();
    }
    if (offers_data_ && pins_.w.ready.is_high()) {
        offers_data_ = false;
        burst_->word += pins_.lanes;
        --burst_->beats_left;
        count_transfer();
    }
}

void AxiTarget::reset() {
    TargetAdapter::reset();
    burst_.reset();
    resume_at_.reset();
    offers_address_ = offers_data_ = false;
    write_answers_.reset();
    read_data_.reset();
    drive({});
}

bool AxiTarget::is_busy() const {
    return TargetAdapter::is_busy() || pins_.b.valid.is_high() || pins_.r.valid.is_high();
}

const Pin& AxiTarget::awaited() const {
    if (!burst_) {
        return pins_.can(Direction::kRead) ? pins_.ar.ready : pins_.aw.ready;
    }
    if (!burst_->address_taken) {
        return request().ready;
    }
    return !burst_->is_write         ? pins_.r.valid
           : burst_->beats_left != 0 ? pins_.w.ready
                                     : pins_.b.valid;
}

unsigned AxiTarget::address_bits() const {
    return (pins_.can(Direction::kRead) ? pins_.ar : pins_.aw).address.address_bits();
}

PinAccess::Result AxiTarget::check(const PinAccess& access) const {
    if (!pins_.can(access.direction)) {
        return PinAccess::Result::kWrongWay;
    }
    return check_strobes(access, pins_.w.strobes,
                         access.direction == Direction::kRead ? pins_.r.data : pins_.w.data);
}

void AxiTarget::begin_burst(const PinAccess& access) {
    const bool is_write = access.direction == Direction::kWrite;
    const AxiPins::Request& pins = is_write ? pins_.aw : pins_.ar;
    const Address word = resume_at_.value_or(access.address - access.address % pins_.lanes);
    const Address end = std::min(access.end(), (word / axi::kPageSize + 1) * axi::kPageSize);
    const uint64_t longest = pins.length.is_present() && !is_lite_ ? pins.length.mask() + 1 : 1;
    const unsigned beats = std::min(longest, (end - word + pins_.lanes - 1) / pins_.lanes);
    burst_ = {is_write, pins.id.is_present() ? bursts_++ & pins.id.mask() : 0, word, beats};

    // A load or store of a register must not touch its neighbours.
    const size_t size = access.data.size();
    const bool is_narrow = pins.size.is_present() && !is_lite_ && size < pins_.lanes &&
                           std::has_single_bit(size) && access.address % size == 0;
    pins.address.set_address(is_narrow ? access.address : word);
    pins.size.set(std::countr_zero(is_narrow ? size : pins_.lanes));
    pins.length.set(beats - 1);
    pins.id.set(burst_->id);
}

void AxiTarget::sample_write_answer() {
    const bool is_due =
        burst_ && burst_->is_write && burst_->address_taken && burst_->beats_left == 0;
    if (pins_.b.valid.is_high() && !is_due) {
        throw DesignFault(fmt::format("{} rose before a write's address and last beat were taken",
                                      pins_.b.valid.name()));
    }
    if (write_answers_.is_taken()) {
        read_answer(pins_.b.id, pins_.b.response);
        end_burst();
    }
}

void AxiTarget::sample_read_data() {
    const bool is_due = burst_ && !burst_->is_write && burst_->address_taken;
    if (pins_.r.valid.is_high() && !is_due) {
        throw DesignFault(fmt::format("{} rose with no read under way", pins_.r.valid.name()));
    }
    if (!read_data_.is_taken()) {
        return;
    }
    const bool is_last = --burst_->beats_left == 0;
    if (pins_.r.last.is_present() && pins_.r.last.is_high() != is_last) {
        throw DesignFault(fmt::format("{} is {} the last beat of the burst", pins_.r.last.name(),
                                      is_last ? "low on" : "high before"));
    }
    read_answer(pins_.r.id, pins_.r.response);
    current()->take(burst_->word, pins_.r.data);
    burst_->word += pins_.lanes;
    if (is_last) {
        end_burst();
    }
}

void AxiTarget::read_answer(const Pin& id, const Pin& response) {
    if (id.is_present() && id.get() != burst_->id) {
        throw DesignFault(fmt::format("{} is {:#x}, but the burst under way has ID {:#x}",
                                      id.name(), id.get(), burst_->id));
    }
    if (response.get() == axi::kExclusiveOkay) {
        throw DesignFault(
            fmt::format("{} is EXOKAY, but the access is not exclusive", response.name()));
    }
    burst_->failed = burst_->failed || response.get() != axi::kOkay;
    count_transfer();
}

void AxiTarget::end_burst() {
    resume_at_ = burst_->word;
    if (burst_->failed || burst_->word >= current()->end()) {
        resume_at_.reset();
        complete(burst_->failed ? PinAccess::Result::kError : PinAccess::Result::kDone);
    }
    burst_.reset();
}

}  // namespace maia
