#include "models/pcie/outbound_port.hpp"

#include <algorithm>
#include <vector>

#include "models/common/probe.hpp"

namespace maia {

OutboundPort::OutboundPort(const sc_module_name& name, unsigned xpu) : Component(name), xpu_(xpu) {
    in.register_b_transport(this, &OutboundPort::transport);
    in.register_transport_dbg(this, &OutboundPort::debug);
    in.register_get_direct_mem_ptr(this, &OutboundPort::grant_dmi);
    out.register_invalidate_direct_mem_ptr(this, &OutboundPort::revoke_dmi);
}

OutboundPort::~OutboundPort() = default;

void OutboundPort::corrupt_completions(std::optional<uint64_t> byte, unsigned count) {
    for (unsigned index = 0; index < kCompletionSize; ++index) {
        to_corrupt_[index] += byte.value_or(index) == index ? count : 0;
    }
    revoke_dmi(0, MAIA_HOST_SIZE - 1);
}

bool OutboundPort::is_corrupting() const {
    return to_corrupt_ != decltype(to_corrupt_){};
}

bool OutboundPort::must_see_all() const {
    return !Listener<HostAccessed>::all.empty() || is_corrupting();
}

void OutboundPort::send_corrupted(Payload& payload, sc_core::sc_time& delay) {
    const std::span<uint8_t> original = data_of(payload);
    std::vector<uint8_t> data(original.begin(), original.end());
    for (size_t index = 0; index < data.size(); ++index) {
        const uint64_t offset =
            payload.get_address() + index % address_span(payload) - completion_ring.get();
        uint64_t& left = to_corrupt_[offset % kCompletionSize];
        if (offset / kCompletionSize < ring_entries.get() && left != 0 &&
            byte_enabled(payload, index)) {
            --left;
            data[index] = ~data[index];
        }
    }
    payload.set_data_ptr(data.data());
    out->b_transport(payload, delay);
    payload.set_data_ptr(original.data());
}

void OutboundPort::transport(Payload& payload, sc_core::sc_time& delay) {
    const Time time = now() + from_sc(delay);
    if (payload.is_write() && is_corrupting()) {
        send_corrupted(payload, delay);
    } else {
        out->b_transport(payload, delay);
    }
    if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
        const auto* const access = payload.get_extension<Access>();
        emit(HostAccessed{
            time, xpu_, direction_of(payload), payload.get_address(), payload.get_data_length(),
            access != nullptr ? access->initiator : nullptr, payload.is_response_ok()});
    }
    if (must_see_all()) {
        payload.set_dmi_allowed(false);
    }
}

bool OutboundPort::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
    return !must_see_all() && out->get_direct_mem_ptr(payload, dmi);
}

void OutboundPort::revoke_dmi(sc_dt::uint64 first, sc_dt::uint64 last) {
    in->invalidate_direct_mem_ptr(first, last);
}

}  // namespace maia
