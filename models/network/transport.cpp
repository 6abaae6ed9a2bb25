#include "models/network/transport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "models/network/nic.hpp"

namespace maia {

namespace {

/// The flow of cores and of other people's initiators, whose writes nobody waits for.
constexpr Handle kUntracked = 0;

/// Longer than any answer can take while the links work, with every engine of a node sending a
/// whole window to one port.
Time timeout_for(const NetworkConfig& config) {
    constexpr uint64_t kWindowsAhead = 32;
    const uint64_t backlog = kWindowsAhead * std::max<uint64_t>(config.window, 1U << 20);
    return saturating_add(1ms + 4 * config.port.latency + 2 * config.switch_latency,
                          config.port.bandwidth.time_for(backlog));
}

}  // namespace

Transport::Transport(const sc_module_name& name, unsigned xpu, const NetworkConfig& config)
    : Peripheral(name),
      bus("bus",
          {.name = this->name(), .unit = maia_device_unit(xpu), .reach = Reach::within_xpu(xpu)}),
      xpu_(xpu),
      window_(config.window),
      timeout_(timeout_for(config)),
      random_(this->name()) {
    remote.register_b_transport(this, &Transport::serve);
    receiver_.on_pulse([this](Packet& packet, Time arrival) {
        arriving_.push(arrival, std::move(packet));
        process_.set_by(arrival);
    });
    process_.on_expiry([this] { step(); });
    overdue_.on_expiry([this] { give_up_overdue_flows(); });
}

void Transport::connect(unsigned die, Nic& nic) {
    transmit_[die].connect(nic.transmit);
    nic.links.connect(links_[die]);
    nic.received.connect(receiver_);
}

void Transport::declare_state(State& state) {
    Peripheral::declare_state(state);
    state.field("process", process_);
    state.field("overdue", overdue_);
    state.field("random", random_);
    state.field("flows", flows_);
    state.field("arriving", arriving_);
    state.field("landing", landing_);
    // An answer to a request from before a reset must not match a new one.
    state.retained("next_sequence", next_sequence_);
    state.field("next_answer_port", next_answer_port_);
}

void Transport::serve(Payload& payload, sc_core::sc_time& delay) {
    using Kind = Access::Kind;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    auto* access = payload.get_extension<Access>();
    const Kind kind = access != nullptr ? access->kind : Kind::kWord;
    if (payload.is_write() || kind == Kind::kRequest) {
        send_requests(payload, access, delay);
    } else if (kind == Kind::kCredit || kind == Kind::kCollect || kind == Kind::kFence) {
        Flow& flow = flow_of(access->initiator->handle);
        if (flow.take_failure()) {
            refuse(payload, delay,
                   fmt::format("{}, but a request was refused there or got no answer",
                               unit_name(maia_unit_at(payload.get_address()))));
            return;
        }
        access->deferred = kind == Kind::kCollect
                               ? !flow.collect(access->position, data_of(payload))
                           : kind == Kind::kCredit ? flow.bytes_under_way() >= window_
                                                   : flow.bytes_under_way() != 0;
        flow.is_waiting |= access->deferred;
    } else if (payload.is_read()) {
        refuse(payload, delay,
               fmt::format("{} directly", unit_name(maia_unit_at(payload.get_address()))),
               "another XPU can be read only by a copy on a cluster or device DMA",
               tlm::TLM_COMMAND_ERROR_RESPONSE);
    }
}

void Transport::send_requests(Payload& payload, const Access* access,
                              const sc_core::sc_time& delay) {
    if (payload.get_byte_enable_ptr() != nullptr) {
        payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
        return;
    }
    if (address_span(payload) < payload.get_data_length()) {
        payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
        return;
    }
    const Address address = payload.get_address();
    const auto destination = static_cast<uint16_t>(maia_unit_xpu(maia_unit_at(address)));
    const Handle queue = access != nullptr ? access->initiator->handle : kUntracked;
    const bool is_write = payload.is_write();
    Flow& flow = flow_of(queue);
    const uint32_t ports = ports_towards(destination);
    if (ports == 0) {
        refuse(payload, delay, fmt::format("xpu{}, but no route leads there", destination),
               fmt::format("bring the NICs' ports up, and name them in {}.ROUTE_PORTS", name()));
        if (!is_write) {
            flow.give_up();
        }
        return;
    }
    const uint64_t bytes = is_write ? payload.get_data_length() : access->burst.bytes;
    for (uint64_t done = 0; done < bytes; done += Packet::kMaxPayload) {
        const uint32_t length = std::min<uint64_t>(Packet::kMaxPayload, bytes - done);
        Packet packet{.opcode = is_write ? Packet::Opcode::kWrite : Packet::Opcode::kReadRequest,
                      .source = xpu_,
                      .destination = destination,
                      .flow = queue,
                      .sequence = next_sequence_++,
                      .address = address + done,
                      .length = length};
        if (is_write) {
            const auto data = data_of(payload).subspan(done, length);
            packet.data.assign(data.begin(), data.end());
        }
        if (queue != kUntracked) {
            flow.open(packet, access->position + done);
        }
        send(packet, ports, flow.next_port);
    }
    if (queue != kUntracked) {
        flow.deadline = saturating_add(now(), timeout_);
        overdue_.set_by(flow.deadline);
    }
}

Flow& Transport::flow_of(Handle queue) {
    const auto [entry, is_new] = flows_.try_emplace(queue);
    if (is_new) {
        // So that flows do not all begin on the same port.
        entry->second.next_port = random_.below(uint64_t{MAIA_IO_DIES} * Nic::kMaxPorts);
    }
    return entry->second;
}

uint32_t Transport::ports_towards(unsigned xpu) const {
    const uint32_t up = links_[0].get() | links_[1].get() << Nic::kMaxPorts;
    for (unsigned index = 0; index < regs.route_xpus.size(); ++index) {
        const auto route = regs.route_xpus[index];
        const uint32_t ports = regs.route_ports[index].value() & up;
        if (route.first() <= xpu && xpu <= route.last() && ports != 0) {
            return ports;
        }
    }
    return 0;
}

/// Takes the ports in turn.
void Transport::send(Packet& packet, uint32_t ports, unsigned& next_port) {
    const unsigned skipped = std::countr_zero(std::rotr(ports, static_cast<int>(next_port)));
    const unsigned port = (next_port + skipped) % (MAIA_IO_DIES * Nic::kMaxPorts);
    next_port = port + 1;
    transmit_[port / Nic::kMaxPorts].pulse(packet, port % Nic::kMaxPorts);
}

void Transport::step() {
    while (arriving_.next_due() <= now()) {
        receive(arriving_.pop());
    }
    while (landing_.next_due() <= now()) {
        carry_out(landing_.pop());
    }
    process_.set_by(std::min(arriving_.next_due(), landing_.next_due()));
}

void Transport::receive(Packet packet) {
    if (packet.destination != xpu_) {
        return;
    }
    if (packet.is_request()) {
        const bool is_write = packet.opcode == Packet::Opcode::kWrite;
        const auto reservation = bus.reserve(
            packet.address, {is_write ? Direction::kWrite : Direction::kRead, packet.length});
        landing_.push(saturating_add(reservation.drained, reservation.latency), std::move(packet));
    } else if (const auto flow = flows_.find(packet.flow);
               flow != flows_.end() && flow->second.close(packet)) {
        flow->second.deadline = saturating_add(now(), timeout_);
        wake(flow->first, flow->second);
    }
}

void Transport::carry_out(Packet request) {
    Time delay{};
    Packet answer{.source = xpu_,
                  .destination = request.source,
                  .flow = request.flow,
                  .sequence = request.sequence};
    if (request.opcode == Packet::Opcode::kWrite) {
        answer.opcode = Packet::Opcode::kAcknowledge;
        answer.refused = bus.land_write(request.address, request.data, delay) != Response::kOk;
    } else {
        answer.opcode = Packet::Opcode::kReadResponse;
        answer.data.resize(request.length);
        answer.refused = bus.land_read(request.address, answer.data, delay) != Response::kOk;
    }
    if (const uint32_t ports = ports_towards(answer.destination); ports != 0) {
        // A short acknowledgement must not cost a flow of data its turn on a port.
        const bool carries_data = !answer.data.empty();
        send(answer, ports, carries_data ? flow_of(request.flow).next_port : next_answer_port_);
    }
}

void Transport::give_up_overdue_flows() {
    for (auto& [queue, flow] : flows_) {
        if (flow.bytes_under_way() == 0) {
            continue;
        }
        if (flow.deadline <= now()) {
            flow.give_up();
            wake(queue, flow);
        } else {
            overdue_.set_by(flow.deadline);
        }
    }
}

void Transport::wake(Handle queue, Flow& flow) {
    if (std::exchange(flow.is_waiting, false)) {
        progress.pulse(queue);
    }
}

}  // namespace maia
