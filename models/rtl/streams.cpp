#include "models/rtl/streams.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace maia {

namespace {

constexpr const char* kStreamProtocol = "AXI4-Stream";

}  // namespace

StreamFeeder::StreamFeeder(Design& design, const BusPorts& ports, Chance stall) : stall_(stall) {
    BusBinder bus(design, ports, kStreamProtocol);
    tvalid_ = bus.required("tvalid", Flow::kInput);
    tready_ = bus.optional("tready", Flow::kOutput, kOneBit, 1);
    tdata_ = bus.data("tdata", Flow::kInput);
    tkeep_ = bus.strobes("tkeep", Flow::kInput, tdata_);
    tstrb_ = bus.strobes("tstrb", Flow::kInput, tdata_);
    tlast_ = bus.optional("tlast", Flow::kInput);
    for (const char* unused : {"tid", "tdest", "tuser"}) {
        bus.optional(unused, Flow::kInput, kAnyWord);
    }
    bus.finish();
}

void StreamFeeder::drive(Time /*edge*/) {
    if (const PinAccess* access = current(); access != nullptr && !offers_ && !stall_.strikes()) {
        const Address word = access->address + sent_;
        const unsigned lanes = tdata_.bytes().size();
        offers_ = true;
        access->put(word, tdata_);
        tkeep_.set(access->strobes(word, lanes));
        tstrb_.set(tkeep_.get());
        tlast_.drive(word + lanes >= access->end());
    }
    tvalid_.drive(offers_);
    set_resting(current() == nullptr);
}

void StreamFeeder::sample(Time /*edge*/) {
    if (!offers_ || !tready_.is_high()) {
        return;
    }
    offers_ = false;
    count_transfer();
    sent_ += tdata_.bytes().size();
    if (sent_ >= current()->data.size()) {
        sent_ = 0;
        complete(PinAccess::Result::kDone);
    }
}

void StreamFeeder::reset() {
    TargetAdapter::reset();
    sent_ = 0;
    offers_ = false;
    tvalid_.drive(false);
}

PinAccess::Result StreamFeeder::check(const PinAccess& access) const {
    PinAccess packet = access;
    packet.address = 0;
    return access.direction == Direction::kWrite ? check_strobes(packet, tkeep_, tdata_)
                                                 : PinAccess::Result::kWrongWay;
}

StreamDrain::StreamDrain(Design& design, const BusPorts& ports, Chance stall) : stall_(stall) {
    BusBinder bus(design, ports, kStreamProtocol);
    const Pin tvalid = bus.required("tvalid", Flow::kOutput);
    tdata_ = bus.data("tdata", Flow::kOutput);
    tkeep_ = bus.strobes("tkeep", Flow::kOutput, tdata_);
    beats_ = {tvalid,
              bus.optional("tready", Flow::kInput, kOneBit, 1),
              {tdata_, tkeep_, bus.strobes("tstrb", Flow::kOutput, tdata_),
               bus.optional("tlast", Flow::kOutput), bus.optional("tid", Flow::kOutput, kAnyWord),
               bus.optional("tdest", Flow::kOutput, kAnyWord),
               bus.optional("tuser", Flow::kOutput, kAnyWord)}};
    bus.finish();
}

void StreamDrain::drive(Time /*edge*/) {
    if (beats_.ready.is_present()) {
        beats_.ready.drive(bytes_.size() < kCapacity && !stall_.strikes());
    }
}

void StreamDrain::sample(Time /*edge*/) {
    if (beats_.is_taken()) {
        if (bytes_.size() >= kCapacity) {
            throw DesignFault(fmt::format("{} is high with {} bytes unread, and there is no tready",
                                          beats_.valid.name(), bytes_.size()));
        }
        for (uint64_t kept = tkeep_.get(); kept != 0; kept &= kept - 1) {
            bytes_.push_back(tdata_.bytes()[std::countr_zero(kept)]);
        }
    }
    if (current() != nullptr && !bytes_.empty()) {
        serve_read();
    }
}

void StreamDrain::reset() {
    TargetAdapter::reset();
    beats_.reset();
    bytes_.clear();
    given_ = 0;
}

bool StreamDrain::is_busy() const {
    return TargetAdapter::is_busy() || (beats_.valid.is_high() && bytes_.size() < kCapacity);
}

PinAccess::Result StreamDrain::check(const PinAccess& access) const {
    return access.direction == Direction::kRead ? PinAccess::Result::kPending
                                                : PinAccess::Result::kWrongWay;
}

void StreamDrain::serve_read() {
    const PinAccess& access = *current();
    for (; given_ < access.data.size() && !bytes_.empty(); ++given_) {
        if (access.enables.empty() || access.enables[given_] != 0) {
            access.data[given_] = bytes_.front();
            bytes_.pop_front();
        }
    }
    count_transfer();
    if (given_ == access.data.size()) {
        given_ = 0;
        complete(PinAccess::Result::kDone);
    }
}

WordFeeder::WordFeeder(Design& design, const BusPorts& ports, Chance stall) : stall_(stall) {
    BusBinder bus(design, ports, kStreamProtocol);
    tvalid_ = bus.required("tvalid", Flow::kInput);
    tready_ = bus.optional("tready", Flow::kOutput, kOneBit, 1);
    tdata_ = bus.required("tdata", Flow::kInput, kAnyWord);
    bus.finish();
}

void WordFeeder::drive(Time /*edge*/) {
    if (!words_.empty() && !offers_ && !stall_.strikes()) {
        offers_ = true;
        tdata_.set(words_.front());
    }
    tvalid_.drive(offers_);
    set_resting(words_.empty());
}

void WordFeeder::sample(Time /*edge*/) {
    if (offers_ && tready_.is_high()) {
        offers_ = false;
        words_.pop_front();
    }
}

void WordFeeder::reset() {
    words_.clear();
    offers_ = false;
    tvalid_.drive(false);
}

WordDrain::WordDrain(Design& design, const BusPorts& ports, Chance stall, Receiver receiver)
    : stall_(stall), receiver_(std::move(receiver)) {
    BusBinder bus(design, ports, kStreamProtocol);
    const Pin tvalid = bus.required("tvalid", Flow::kOutput);
    tdata_ = bus.required("tdata", Flow::kOutput, kAnyWord);
    words_ = {tvalid, bus.optional("tready", Flow::kInput, kOneBit, 1), {tdata_}};
    bus.finish();
}

void WordDrain::drive(Time /*edge*/) {
    if (words_.ready.is_present()) {
        words_.ready.drive(!stall_.strikes());
    }
}

void WordDrain::sample(Time edge) {
    if (words_.is_taken()) {
        receiver_(edge, tdata_.get());
    }
}

}  // namespace maia
