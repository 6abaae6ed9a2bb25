#include "models/network/impairments.hpp"

#include <algorithm>

#include "models/network/frame.hpp"

namespace maia {

namespace {

constexpr uint64_t kCertain = uint64_t{1} << 32;

}  // namespace

void Impairments::begin(const Injection& fault, Time start) {
    auto& chances = fault.kind == Injection::Kind::kPacketLoss         ? loss_
                    : fault.kind == Injection::Kind::kPacketCorruption ? corruption_
                                                                       : reordering_;
    chances.push_back(
        {static_cast<uint64_t>(fault.rate * kCertain), saturating_add(start, fault.duration)});
}

Impairments::Fate Impairments::fate_of(const Packet& packet, Time arrival) {
    Fate fate{.lost = strikes(loss_, arrival)};
    if (strikes(corruption_, arrival)) {
        // A flip of one of the few bits that the ICRC leaves out does no harm.
        std::vector<uint8_t> frame = frame_of(packet);
        const uint64_t bit = random_.below(8 * (frame.size() - kEthernetHeaderBytes));
        frame[kEthernetHeaderBytes + bit / 8] ^= 1U << bit % 8;
        fate.fails_icrc = !icrc_matches(frame);
    }
    if (strikes(reordering_, arrival)) {
        fate.delay = Time{random_.below(kLongestDelay.count())};
    }
    return fate;
}

void Impairments::declare_state(State& state) {
    state.field("random", random_);
    state.field("loss", loss_);
    state.field("corruption", corruption_);
    state.field("reordering", reordering_);
}

void Impairments::Chance::declare_state(State& state) {
    state.field("odds", odds);
    state.field("until", until);
}

bool Impairments::strikes(const std::vector<Chance>& chances, Time time) {
    uint64_t odds = 0;
    for (const Chance& chance : chances) {
        odds = std::max(odds, time < chance.until ? chance.odds : 0);
    }
    return odds != 0 && random_.below(kCertain) < odds;
}

}  // namespace maia
