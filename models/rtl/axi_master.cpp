#include "models/rtl/axi_master.hpp"

#include <fmt/format.h>

namespace maia {

namespace {

constexpr unsigned kLongestFixedBurst = 16;

Offer offer_of(const AxiPins::Request& pins) {
    return {pins.valid,
            pins.ready,
            {pins.address, pins.id, pins.length, pins.size, pins.burst, pins.cache, pins.user,
             pins.lock, pins.prot, pins.qos, pins.region}};
}

/// The commonest sizes are spared a call.
void copy_beat(uint8_t* to, const uint8_t* from, unsigned size) {
    switch (size) {
        case 4: std::memcpy(to, from, 4); break;
        case 8: std::memcpy(to, from, 8); break;
        default: std::memcpy(to, from, size);
    }
}

axi::Answer answer_for(Response response) {
    return response == Response::kOk           ? axi::kOkay
           : response == Response::kOutOfReach ? axi::kDecodeError
                                               : axi::kSlaveError;
}

unsigned cause_of(Response response) {
    return response == Response::kOutOfReach  ? 1
           : response == Response::kForbidden ? 2
           : response == Response::kPoisoned  ? 3
                                              : 0;
}

}  // namespace

AxiMaster::AxiMaster(const sc_core::sc_object& block, Design& design, const BlockSpec& spec,
                     unsigned index, const Initiator& who, std::function<void()> wake)
    : runner(block, spec.masters[index], who, index,
             [this](BurstPointer burst) { take_answer(std::move(burst)); }),
      pins_(design, spec.masters[index].ports, "AXI4", Flow::kOutput),
      reads_{offer_of(pins_.ar)},
      writes_{offer_of(pins_.aw)},
      write_data_(pins_.w.valid, pins_.w.ready, {pins_.w.data, pins_.w.strobes, pins_.w.last}),
      timeout_cycles_(spec.timeout_cycles),
      tells_causes_(spec.masters[index].user_is_context),
      stall_(fmt::format("{}.master{}.stalls", block.name(), index), spec.stress.stalls),
      error_(fmt::format("{}.master{}.errors", block.name(), index), spec.stress.errors),
      wake_(std::move(wake)) {
    const Pin& address = (pins_.can(Direction::kRead) ? pins_.ar : pins_.aw).address;
    if (spec.masters[index].windows.empty() && low_bits(address.address_bits()) < MAIA_XPU_BASE) {
        throw BindError(fmt::format(
            "port '{}' has {} bits, too few for a global address; give its master 'windows'",
            address.name(), address.address_bits()));
    }
    // Such bursts would all be in context 0, which nothing checks.
    for (const auto& [pins, user] : {std::pair(&pins_.ar, "aruser"), {&pins_.aw, "awuser"}}) {
        if (tells_causes_ && pins->valid.is_present() && !pins->user.is_present()) {
            throw BindError(fmt::format("'user_is_context' needs a port for {} beside '{}'", user,
                                        pins->valid.name()));
        }
    }
}

void AxiMaster::drive(Time edge) {
    pins_.ar.ready.drive(reads_.open < kMostOpen && !stall_.strikes());
    pins_.aw.ready.drive(writes_.open < kMostOpen && !stall_.strikes());
    pins_.w.ready.drive(!awaiting_data_.empty() && !stall_.strikes());

    if (!reads_.offers && reads_.answer_at < edge && !stall_.strikes()) {
        offer_read_beat();
    }
    if (!writes_.offers && writes_.answer_at < edge && !stall_.strikes()) {
        offer_write_answer();
    }
    pins_.r.valid.drive(reads_.offers);
    pins_.b.valid.drive(writes_.offers);
}

void AxiMaster::sample(Time edge) {
    if (reads_.offers && pins_.r.ready.is_high()) {
        reads_.offers = false;
        if (++reads_.answering->beats_moved == reads_.answering->beats) {
            close(reads_);
        }
    }
    if (writes_.offers && pins_.b.ready.is_high()) {
        writes_.offers = false;
        close(writes_);
    }
    if (write_data_.is_taken()) {
        take_write_beat(edge);
    }
    if (writes_.requests.is_taken()) {
        take_write_address();
    } else if (write_data_.is_stalled()) {
        wait_for_write_address();
    }
    if (reads_.requests.is_taken()) {
        take_read(edge);
    }
}

void AxiMaster::reset() {
    runner.reset();
    for (Side* side : {&reads_, &writes_}) {
        side->requests.reset();
        side->open = 0;
        side->answers.clear();
        side->answering.reset();
        side->offers = false;
        side->find_next_answer();
    }
    write_data_.reset();
    awaiting_data_.clear();
    cycles_without_address_ = 0;
    pins_.r.valid.drive(false);
    pins_.b.valid.drive(false);
}

bool AxiMaster::is_busy() const {
    const auto is_moving = [](const Side& side) {
        return side.answer_at != kNever || (side.requests.valid.is_high() && side.open < kMostOpen);
    };
    return is_moving(reads_) || is_moving(writes_) || pins_.w.valid.is_high() ||
           pins_.r.valid.is_high() || pins_.b.valid.is_high();
}

AxiMaster::BurstPointer AxiMaster::accept(const AxiPins::Request& pins, Direction direction) {
    if (spare_.empty()) {
        spare_.push_back(std::make_unique<AxiBurst>());
    }
    BurstPointer burst = std::move(spare_.back());
    spare_.pop_back();
    burst->direction = direction;
    burst->address = pins.address.address();
    burst->beats = pins.length.get() + 1;
    burst->size = 1U << pins.size.get();
    burst->type = static_cast<axi::BurstType>(pins.burst.get());
    burst->is_modifiable = (pins.cache.get() & axi::kModifiable) != 0;
    burst->id = pins.id.get();
    burst->user = pins.user.get();
    burst->beats_moved = 0;
    check(pins, *burst);

    burst->data.assign(size_t{burst->beats} * burst->size, 0);
    burst->strobes.assign(burst->beats, burst->lanes_of(1));
    burst->strobes[0] = burst->lanes_of(0);
    burst->has_gaps = false;
    return burst;
}

void AxiMaster::check(const AxiPins::Request& pins, const AxiBurst& burst) const {
    if (burst.size > pins_.lanes) {
        throw DesignFault(fmt::format("{} asks for {} bytes a beat, on a bus of {}",
                                      pins.size.name(), burst.size, pins_.lanes));
    }
    if (burst.type > axi::kWrapping) {
        throw DesignFault(fmt::format("{} is 3, which is reserved", pins.burst.name()));
    }
    if (burst.type != axi::kIncrementing && burst.beats > kLongestFixedBurst) {
        throw DesignFault(fmt::format("{} asks for {} beats, but only INCR may have more than {}",
                                      pins.length.name(), burst.beats, kLongestFixedBurst));
    }
    if (burst.type == axi::kWrapping && (burst.beats == 1 || !std::has_single_bit(burst.beats))) {
        throw DesignFault(fmt::format("{} is WRAP with a length of {}, not 2, 4, 8 or 16",
                                      pins.burst.name(), burst.beats));
    }
    if (burst.type == axi::kWrapping && burst.address % burst.size != 0) {
        throw DesignFault(fmt::format("{} is {:#x}, but WRAP needs a multiple of {}",
                                      pins.address.name(), burst.address, burst.size));
    }
    if (const Range range = burst.range();
        range.first / axi::kPageSize != range.last / axi::kPageSize) {
        throw DesignFault(
            fmt::format("{} is {:#x}, from where {} beats of {} bytes cross a 4 KiB "
                        "boundary",
                        pins.address.name(), burst.address, burst.beats, burst.size));
    }
}

void AxiMaster::take_read(Time edge) {
    ++reads_.open;
    submit(accept(pins_.ar, Direction::kRead), edge);
}

void AxiMaster::take_write_address() {
    ++writes_.open;
    cycles_without_address_ = 0;
    awaiting_data_.push_back(accept(pins_.aw, Direction::kWrite));
}

void AxiMaster::wait_for_write_address() {
    if (!pins_.aw.valid.is_high() && !has_open_bursts() &&
        ++cycles_without_address_ > timeout_cycles_) {
        throw DesignFault(fmt::format(
            "{} has not risen in the {} cycles since {} did; it must not wait for {}",
            pins_.aw.valid.name(), timeout_cycles_, pins_.w.valid.name(), pins_.w.ready.name()));
    }
}

void AxiMaster::take_write_beat(Time edge) {
    AxiBurst& burst = *awaiting_data_.front();
    const unsigned beat = burst.beats_moved++;
    const bool is_last = burst.beats_moved == burst.beats;
    if (pins_.w.last.is_present() && pins_.w.last.is_high() != is_last) {
        throw DesignFault(fmt::format("{} is {} on beat {} of {}", pins_.w.last.name(),
                                      is_last ? "low" : "high", beat + 1, burst.beats));
    }
    const unsigned lane = burst.word_of(beat) & (pins_.lanes - 1);
    if (pins_.w.strobes.is_present()) {
        const uint64_t strobes = pins_.w.strobes.get();
        if (const uint64_t allowed = burst.strobes[beat] << lane; (strobes & ~allowed) != 0) {
            throw DesignFault(
                fmt::format("{} is {:#x} on beat {}, whose address and size allow {:#x}",
                            pins_.w.strobes.name(), strobes, beat + 1, allowed));
        }
        burst.has_gaps |= std::exchange(burst.strobes[beat], strobes >> lane) != strobes >> lane;
    }
    copy_beat(&burst.data[size_t{beat} * burst.size], &pins_.w.data.bytes()[lane], burst.size);
    if (is_last) {
        BurstPointer whole = std::move(awaiting_data_.front());
        awaiting_data_.pop_front();
        submit(std::move(whole), edge);
    }
}

void AxiMaster::submit(BurstPointer burst, Time edge) {
    burst->asked_at = edge;
    burst->is_doomed = error_.strikes();
    runner.submit(std::move(burst));
}

void AxiMaster::take_answer(BurstPointer burst) {
    wake_();
    Side& side = burst->direction == Direction::kRead ? reads_ : writes_;
    burst->beats_moved = 0;
    // Answers with different IDs may pass each other, which only stress makes them do.
    auto place = side.answers.end();
    while (place != side.answers.begin() && place[-1]->id != burst->id && stall_.strikes()) {
        --place;
    }
    side.answers.insert(place, std::move(burst));
    side.find_next_answer();
}

void AxiMaster::offer_read_beat() {
    if (!reads_.answering) {
        begin_answer(reads_, pins_.r.id, pins_.r.response, pins_.r.user);
    }
    const AxiBurst& burst = *reads_.answering;
    const unsigned beat = burst.beats_moved;
    copy_beat(&pins_.r.data.bytes()[burst.word_of(beat) & (pins_.lanes - 1)],
              &burst.data[size_t{beat} * burst.size], burst.size);
    pins_.r.last.drive(beat + 1 == burst.beats);
    reads_.offers = true;
}

void AxiMaster::offer_write_answer() {
    begin_answer(writes_, pins_.b.id, pins_.b.response, pins_.b.user);
    writes_.offers = true;
}

void AxiMaster::begin_answer(Side& side, const Pin& id, const Pin& response,
                             const Pin& user) const {
    side.answering = std::move(side.answers.front());
    side.answers.pop_front();
    id.set(side.answering->id);
    response.set(answer_for(side.answering->response));
    user.set(tells_causes_ ? cause_of(side.answering->response) : 0);
}

void AxiMaster::Side::find_next_answer() {
    if (!answering) {
        answer_at = answers.empty() ? kNever : answers.front()->answered_at;
    }
}

void AxiMaster::close(Side& side) {
    --side.open;
    spare_.push_back(std::move(side.answering));
    side.find_next_answer();
}

}  // namespace maia
