// A component with one TLM-2.0 target socket.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include "models/common/access.hpp"
#include "models/common/component.hpp"

namespace maia {

/// Here and elsewhere, whatever makes or destroys a socket is kept out of the header: compiling it
/// takes seconds.
class Target : public Component {
public:
    /// It converts non-blocking calls into blocking ones, so any base protocol initiator may bind.
    tlm_utils::simple_target_socket<Target> socket{"socket"};

    explicit Target(const sc_module_name& name);
    ~Target() override;

protected:
    virtual void transport(Payload& payload, sc_core::sc_time& delay) = 0;

    /// Takes no time and has no side effects. Returns how many bytes it moved.
    virtual unsigned debug(Payload& /*payload*/) { return 0; }

    virtual bool grant_dmi(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) { return false; }
};

}  // namespace maia
