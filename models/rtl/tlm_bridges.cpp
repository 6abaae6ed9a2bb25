#include "models/rtl/tlm_bridges.hpp"

#include <fmt/format.h>

#include <mutex>

#include "models/common/probe.hpp"
#include "models/rtl/block.hpp"

namespace maia {

namespace {

/// The halves of a socket, which are the same whatever its width.
tlm::tlm_base_socket_if& halves_of(sc_core::sc_object& socket) {
    auto* halves = dynamic_cast<tlm::tlm_base_socket_if*>(&socket);
    if (halves == nullptr) {
        throw BindError(fmt::format("the model's '{}' is no TLM-2.0 socket", socket.basename()));
    }
    if (halves->get_base_export().get_interface() == nullptr) {
        throw BindError(
            fmt::format("nothing is behind the model's socket '{}'; a multi-socket cannot be used",
                        socket.basename()));
    }
    return *halves;
}

/// A reset unwinds a model's thread from wherever it waits, which may be inside a bridge.
template <class Work>
class OnLeaving {
public:
    explicit OnLeaving(Work work) : work_(std::move(work)) {}
    ~OnLeaving() { work_(); }

    OnLeaving(const OnLeaving&) = delete;
    OnLeaving& operator=(const OnLeaving&) = delete;

private:
    Work work_;
};

}  // namespace

TargetBridge::TargetBridge(const sc_module_name& name,
                           sc_core::sc_export<tlm::tlm_fw_transport_if<>>& model,
                           const BlockSpec& spec)
    : Target(name), model_(model), spec_(spec) {
    dynamic_cast<sc_core::sc_port_b<tlm::tlm_bw_transport_if<>>&>(halves_of(model).get_base_port())
        .bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
    timeout_.on_expiry([this] { give_up(); });
}

void TargetBridge::declare_state(State& state) {
    if (!calls_.empty()) {
        state.cannot_be_saved("an access is waiting in the model");
    }
}

void TargetBridge::transport(Payload& payload, sc_core::sc_time& delay) {
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        return;
    }
    const Address offset = payload.get_address();
    call_model(payload, delay);
    payload.set_dmi_allowed(false);
    if (!payload.is_response_ok() && !spec_.quiet_errors) {
        refuse(payload, delay,
               fmt::format("{} bytes at offset {:#x} of {}, which answered {}",
                           payload.get_data_length(), offset, get_parent_object()->name(),
                           payload.get_response_string()),
               {}, payload.get_response_status());
    }
}

void TargetBridge::call_model(Payload& payload, sc_core::sc_time& delay) {
    const auto* access = payload.get_extension<Access>();
    const Time deadline =
        saturating_add(now() + from_sc(delay), spec_.frequency.cycles(spec_.timeout_cycles));
    const auto call =
        calls_.insert(calls_.end(), {deadline, direction_of(payload), payload.get_address(),
                                     access != nullptr ? access->initiator : nullptr});
    timeout_.set(calls_.front().deadline);
    const OnLeaving forget([this, call] {
        calls_.erase(call);
        timeout_.set(calls_.empty() ? kNever : calls_.front().deadline);
    });
    model_->b_transport(payload, delay);
}

void TargetBridge::give_up() {
    const Call& call = calls_.front();
    emit(BlockFailed{
        now(), get_parent_object()->name(),
        fmt::format("no answer to a {} of offset {:#x}: b_transport has not returned in {} cycles",
                    call.direction == Direction::kRead ? "read" : "write", call.offset,
                    spec_.timeout_cycles),
        call.initiator});
}

MasterBridge::MasterBridge(const sc_module_name& name,
                           sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>& model,
                           const MasterSpec& spec, const Initiator& who, unsigned index)
    : Target(name), port(spec, who, index) {
    socket.get_base_port().bind(dynamic_cast<tlm::tlm_bw_transport_if<>&>(
        *halves_of(model).get_base_export().get_interface()));
    model.bind(socket.get_base_interface());
}

void MasterBridge::hear_of_progress(Handle handle) {
    if (handle == port.bus.initiator.handle) {
        progress_.notify(sc_core::SC_ZERO_TIME);
    }
}

void MasterBridge::declare_state(State& state) {
    state.retained("read_position", read_position_);
    if (under_way_ != 0) {
        state.cannot_be_saved("the model is waiting in an access");
    }
}

void MasterBridge::transport(Payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return;
    }
    const size_t width = address_span(payload);
    const Range range = Range::at(payload.get_address(), width);
    const std::optional<Address> offset = port.offset_for(range);
    if (!offset) {
        port.report_outside_windows(range, direction_of(payload), now() + from_sc(delay));
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    const std::span<uint8_t> data = data_of(payload);
    const Time begins = now() + from_sc(delay);
    Time ends = begins;
    Response response = Response::kOk;
    ++under_way_;
    const OnLeaving count([this] { --under_way_; });
    const std::scoped_lock lock(one_at_a_time_);
    // Each run of enabled bytes within the streaming width is an access, and they overlap in time.
    for (size_t start = 0, end = 1; start < data.size() && response == Response::kOk;
         start = end++) {
        if (!byte_enabled(payload, start)) {
            continue;
        }
        while (end < data.size() && end % width != 0 && byte_enabled(payload, end)) {
            ++end;
        }
        Time taken = std::max(begins - now(), Time{});
        response = move(payload.is_write(), range.first + *offset + start % width,
                        data.subspan(start, end - start), taken);
        ends = std::max(ends, now() + taken);
    }
    delay = to_sc(std::max(ends - now(), Time{}));
    if (response != Response::kOk) {
        payload.set_response_status(response == Response::kOutOfReach
                                        ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                        : tlm::TLM_GENERIC_ERROR_RESPONSE);
    }
}

unsigned MasterBridge::debug(Payload& payload) {
    const std::span<uint8_t> data = data_of(payload);
    const std::optional<Address> offset =
        port.offset_for(Range::at(payload.get_address(), data.size()));
    if (!offset || payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return 0;
    }
    const Address address = payload.get_address() + *offset;
    const bool moved = payload.is_write() ? port.bus.debug_write(address, data)
                                          : port.bus.debug_read(address, data);
    return moved ? data.size() : 0;
}

template <class Ask>
Response MasterBridge::until_answered(Ask ask) {
    Response response = ask();
    for (; response == Response::kDeferred; response = ask()) {
        sc_core::wait(progress_);
    }
    return response;
}

Response MasterBridge::move(bool is_write, Address address, std::span<uint8_t> bytes, Time& delay) {
    BusMaster& bus = port.bus;
    const bool is_remote = port.is_remote(address);
    if (is_write) {
        const Response posted = until_answered([&] { return bus.write(address, bytes, delay); });
        return posted == Response::kOk && is_remote
                   ? until_answered([&] { return bus.fence(address); })
                   : posted;
    }
    if (!is_remote) {
        return until_answered([&] { return bus.read(address, bytes, delay); });
    }
    const uint64_t position = std::exchange(read_position_, read_position_ + bytes.size());
    const Response asked =
        until_answered([&] { return bus.request(address, bytes.size(), position); });
    return asked == Response::kOk
               ? until_answered([&] { return bus.collect(address, bytes, position); })
               : asked;
}

}  // namespace maia
