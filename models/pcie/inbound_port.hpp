// Where the host's requests arrive, unless the link has failed.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/common/access.hpp"
#include "models/common/component.hpp"

namespace maia {

/// A request that it drops ends in an error, with no diagnosis: it is no mistake of software's.
class InboundPort : public Component {
public:
    tlm_utils::simple_target_socket<InboundPort> in{"in"};
    tlm_utils::simple_initiator_socket<InboundPort> out{"out"};

    explicit InboundPort(const sc_module_name& name);
    ~InboundPort() override;

    void drop_all_until(Time time) { down_until_ = std::max(down_until_, time); }
    void drop_reads(unsigned count) { reads_to_drop_ += count; }

    void declare_state(State& state) override;

private:
    void transport(Payload& payload, sc_core::sc_time& delay);
    unsigned debug(Payload& payload) { return out->transport_dbg(payload); }

    Time down_until_{};
    uint64_t reads_to_drop_ = 0;
};

}  // namespace maia
