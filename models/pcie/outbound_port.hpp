// Where all that the XPU reads and writes in the host sets out, at bus addresses.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <optional>

#include "models/common/access.hpp"
#include "models/common/component.hpp"

namespace maia {

/// A probe event: an XPU has read or written the host. An MSI-X message is a write too.
struct HostAccessed {
    Time time;
    unsigned xpu;
    Direction direction;
    Address bus_address;
    uint64_t bytes;
    const Initiator* initiator;  ///< Null for an initiator that is not one of ours.
    bool succeeded;
};

class OutboundPort : public Component {
public:
    static constexpr unsigned kCompletionSize = 32;

    tlm_utils::simple_target_socket<OutboundPort> in{"in"};
    tlm_utils::simple_initiator_socket<OutboundPort> out{"out"};

    /// From the host interface.
    Input<Address> completion_ring;
    Input<uint64_t> ring_entries;

    OutboundPort(const sc_module_name& name, unsigned xpu);
    ~OutboundPort() override;

    /// Inverts that byte, or every byte, in the next `count` entries of the completion ring.
    void corrupt_completions(std::optional<uint64_t> byte, unsigned count);

    void declare_state(State& state) override { state.retained("to_corrupt", to_corrupt_); }

private:
    bool is_corrupting() const;
    bool must_see_all() const;
    void send_corrupted(Payload& payload, sc_core::sc_time& delay);

    void transport(Payload& payload, sc_core::sc_time& delay);
    unsigned debug(Payload& payload) { return out->transport_dbg(payload); }
    bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi);
    void revoke_dmi(sc_dt::uint64 first, sc_dt::uint64 last);

    unsigned xpu_;

    /// For each byte of an entry, since firmware may write them in any order.
    std::array<uint64_t, kCompletionSize> to_corrupt_{};
};

}  // namespace maia
