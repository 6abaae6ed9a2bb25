#include "models/pcie/inbound_port.hpp"

namespace maia {

InboundPort::InboundPort(const sc_module_name& name) : Component(name) {
    in.register_b_transport(this, &InboundPort::transport);
    in.register_transport_dbg(this, &InboundPort::debug);
}

InboundPort::~InboundPort() = default;

void InboundPort::declare_state(State& state) {
    state.retained("down_until", down_until_);
    state.retained("reads_to_drop", reads_to_drop_);
}

void InboundPort::transport(Payload& payload, sc_core::sc_time& delay) {
    if (now() < down_until_) {
        payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
        return;
    }
    out->b_transport(payload, delay);
    if (payload.is_read() && reads_to_drop_ != 0) {
        --reads_to_drop_;
        payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    }
}

}  // namespace maia
