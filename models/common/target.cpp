#include "models/common/target.hpp"

namespace maia {

Target::Target(const sc_module_name& name) : Component(name) {
    socket.register_b_transport(this, &Target::serve_transport);
    socket.register_transport_dbg(this, &Target::serve_debug);
    socket.register_get_direct_mem_ptr(this, &Target::serve_dmi_request);
}

Target::~Target() = default;

void Target::add_watcher(AccessWatcher& watcher) {
    watchers_.push_back(&watcher);
    if (sc_core::sc_start_of_simulation_invoked()) {
        socket->invalidate_direct_mem_ptr(kAllAddresses.first, kAllAddresses.last);
    }
}

void Target::remove_watcher(AccessWatcher& watcher) {
    std::erase(watchers_, &watcher);
}

void Target::serve_transport(Payload& payload, sc_core::sc_time& delay) {
    for (AccessWatcher* watcher : watchers_) {
        if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
            watcher->on_access(payload, now() + from_sc(delay));
        }
    }
    if (interposer_ != nullptr) {
        interposer_->transport(payload, delay, [&] { transport(payload, delay); });
    } else {
        transport(payload, delay);
    }
}

unsigned Target::serve_debug(Payload& payload) {
    return interposer_ == nullptr || interposer_->lets_debugger_through() ? debug(payload) : 0;
}

bool Target::serve_dmi_request(Payload& payload, tlm::tlm_dmi& dmi) {
    return watchers_.empty() && grant_dmi(payload, dmi);
}

}  // namespace maia
