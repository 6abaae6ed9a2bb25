#include "models/network/responder.hpp"

#include <algorithm>

#include "models/common/shake.hpp"
#include "models/common/streaming_copy.hpp"
#include "models/network/counter.hpp"

namespace maia {

namespace {

/// With --shake. Well within the patience of a requester.
constexpr Time kLongestLandingPause = 1us;

bool is_in_memory(Address address, uint64_t bytes) {
    return address % MAIA_XPU_SIZE >= MAIA_HBM_OFFSET ||
           Range::at(MAIA_SRAM_OFFSET, MAIA_SRAM_LIMIT).contains(address % MAIA_UNIT_SIZE, bytes);
}

}  // namespace

void Responder::receive(Packet&& request) {
    if (!admits(request)) {
        count(regs_.wrong_key_packets);
        regs_.wrong_key_xpu.set(request.source);
        regs_.intr_state.set_wrong_key(true);
        answer(request, Packet::Syndrome::kWrongKey, {}, next_refusal_port_);
        return;
    }
    const bool is_read = request.opcode == Packet::Opcode::kReadRequest;
    const auto reservation = bus_.reserve(
        request.address, {is_read ? Direction::kRead : Direction::kWrite, request.length});
    const Time pause = shake(bus_.initiator.unit, now(), kLongestLandingPause);
    landing_.push(saturating_add(reservation.drained, reservation.latency + pause),
                  std::move(request));
}

void Responder::carry_out_due() {
    while (landing_.next_due() <= now()) {
        carry_out(landing_.pop());
    }
}

void Responder::declare_state(State& state) {
    state.field("landing", landing_);
    state.field("histories", histories_);
    state.field("next_refusal_port", next_refusal_port_);
}

bool Responder::admits(const Packet& request) const {
    const bool is_signal = request.opcode == Packet::Opcode::kFetchAdd;
    if (!is_signal && !is_in_memory(request.address, request.length)) {
        return false;
    }
    for (unsigned index = 0; index < MAIA_TRANSPORT__KEY__SECRET_COUNT; ++index) {
        const auto rights = regs_.key_rights[index];
        const bool allowed = is_signal                                  ? rights.post()
                             : request.opcode == Packet::Opcode::kWrite ? rights.write()
                                                                        : rights.read();
        const Range range{regs_.key_first[index].value(), regs_.key_last[index].value()};
        if (allowed && regs_.key_secret[index].value() == request.key &&
            range.contains(request.address, request.length)) {
            return true;
        }
    }
    return false;
}

void Responder::carry_out(const Packet& request) {
    History& history = histories_[{request.source, request.queue}];
    if (request.connection < history.connection) {
        return;
    }
    if (request.connection > history.connection) {
        history = {};
        history.connection = request.connection;
    }
    bus_.initiator.origin = request.queue;
    bus_.initiator.origin_xpu = request.source;
    Time delay{};
    SharedBytes data;
    Response response = Response::kOk;
    if (request.opcode == Packet::Opcode::kReadRequest) {
        data = SharedBytes(request.length);
        response = bus_.land_read(request.address, data.span(), delay);
    } else if (history.has(request.sequence)) {
        count(regs_.duplicate_packets);
    } else {
        response = write(request);
    }
    if (response != Response::kOk) {
        answer(request, Packet::Syndrome::kBusError, {}, next_refusal_port_);
        return;
    }
    // Looked up afresh, since a target that waits may let a reset in.
    History& done = histories_[{request.source, request.queue}];
    done.add(request.sequence);
    answer(request, Packet::Syndrome::kDone, std::move(data), done.next_port);
}

Response Responder::write(const Packet& request) {
    const std::span<const uint8_t> data = request.data.span();
    const auto* window = bus_.find(request.address, data.size(), Direction::kWrite);
    if (window != nullptr && data.size() == Packet::kMaxPayload &&
        request.sequence >= kStreamingBytes / Packet::kMaxPayload) {
        copy_streaming(window->at(request.address), data.data(), data.size());
        bus_.report(Direction::kWrite, request.address, data.size());
        return Response::kOk;
    }
    Time delay{};
    return bus_.land_write(request.address, data, delay);
}

void Responder::answer(const Packet& request, Packet::Syndrome syndrome, SharedBytes data,
                       unsigned& next_port) {
    const bool has_data = data.size() != 0;
    sprayer_.send(
        {.opcode = has_data ? Packet::Opcode::kReadResponse : Packet::Opcode::kAcknowledge,
         .syndrome = syndrome,
         .was_congested = request.congested,
         .source = request.destination,
         .destination = request.source,
         .queue = request.queue,
         .connection = request.connection,
         .sequence = request.sequence,
         .data = std::move(data)},
        next_port);
}

bool Responder::History::has(uint64_t sequence) const {
    return sequence < end_ && (end_ - sequence > kSpan || done_[sequence % kSpan]);
}

void Responder::History::add(uint64_t sequence) {
    for (end_ = std::max(end_, std::max(sequence, kSpan) - kSpan); end_ <= sequence; ++end_) {
        done_[end_ % kSpan] = false;
    }
    if (end_ - sequence <= kSpan) {
        done_[sequence % kSpan] = true;
    }
}

void Responder::History::declare_state(State& state) {
    state.field("connection", connection);
    state.field("next_port", next_port);
    state.field("done", done_);
    state.field("end", end_);
}

}  // namespace maia
