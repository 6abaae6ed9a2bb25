#include "models/rtl/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace maia {

Offer::Offer(Pin valid_pin, Pin ready_pin, std::initializer_list<Pin> payload)
    : valid(valid_pin), ready(ready_pin) {
    std::ranges::copy_if(payload, std::back_inserter(payload_), &Pin::is_present);
}

void Offer::remember() {
    held_.clear();
    for (const Pin& pin : payload_) {
        held_.insert(held_.end(), pin.bytes().begin(), pin.bytes().end());
    }
}

void Offer::check_held() const {
    if (!valid.is_high()) {
        throw DesignFault(fmt::format("{} fell before {} rose", valid.name(), ready.name()));
    }
    const uint8_t* held = held_.data();
    for (const Pin& pin : payload_) {
        if (!std::equal(pin.bytes().begin(), pin.bytes().end(), held)) {
            throw DesignFault(fmt::format("{} changed while {} was waiting for {}", pin.name(),
                                          valid.name(), ready.name()));
        }
        held += pin.bytes().size();
    }
}

uint64_t PinAccess::strobes(Address word, unsigned lanes) const {
    const Address first = std::max(word, address);
    const Address last = std::min(word + lanes, end());
    uint64_t mask = low_bits(last - first) << (first - word);
    for (Address byte = first; !enables.empty() && byte < last; ++byte) {
        if (enables[byte - address] == 0) {
            mask &= ~(uint64_t{1} << (byte - word));
        }
    }
    return mask;
}

void PinAccess::put(Address word, const Pin& pin) const {
    const std::span<uint8_t> lanes = pin.bytes();
    const Address first = std::max(word, address);
    std::ranges::fill(lanes, 0);
    std::copy_n(&data[first - address], std::min(word + lanes.size(), end()) - first,
                &lanes[first - word]);
}

void PinAccess::take(Address word, const Pin& pin) const {
    const std::span<uint8_t> lanes = pin.bytes();
    for (uint64_t mask = strobes(word, lanes.size()); mask != 0; mask &= mask - 1) {
        const int lane = std::countr_zero(mask);
        data[word + lane - address] = lanes[lane];
    }
}

void TargetAdapter::submit(PinAccess& access) {
    access.result = access.data.empty() ? PinAccess::Result::kDone : check(access);
    if (access.result == PinAccess::Result::kPending) {
        accesses_.push_back(&access);
        set_resting(false);
    }
}

void TargetAdapter::reset() {
    while (!accesses_.empty()) {
        complete(PinAccess::Result::kInterrupted);
    }
}

void TargetAdapter::complete(PinAccess::Result result) {
    accesses_.front()->result = result;
    accesses_.pop_front();
}

PinAccess::Result TargetAdapter::check_strobes(const PinAccess& access, const Pin& strobes,
                                               const Pin& data) {
    const size_t lanes = data.bytes().size();
    const bool is_whole = access.address % lanes == 0 && access.data.size() % lanes == 0 &&
                          std::ranges::count(access.enables, 0) == 0;
    return access.direction == Direction::kRead || strobes.is_present() || is_whole
               ? PinAccess::Result::kPending
               : PinAccess::Result::kNoStrobes;
}

}  // namespace maia
