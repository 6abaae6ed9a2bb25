// The stacks behind one memory interface die, interleaved into one stretch of addresses.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "models/common/memory.hpp"
#include "models/memory/config.hpp"

namespace maia {

class HbmController;

class HbmRegion : public Memory {
public:
    /// Consecutive blocks of this many bytes lie in consecutive stacks.
    static constexpr uint64_t kInterleave = 256;

    HbmRegion(const sc_module_name& name, const HbmConfig& config);

    void connect(unsigned stack, HbmController& controller);

private:
    struct Stack {
        explicit Stack(const char* name) : accesses(name) {}

        tlm_utils::simple_initiator_socket<HbmRegion> accesses;
        Input<bool> enabled;
        PulseIn<> erase;
    };

    void transport(Payload& payload, sc_core::sc_time& delay) override;
    bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) override;

    Stack* first_disabled();
    void reserve(Payload& payload, Burst& burst, sc_core::sc_time& delay);

    HbmConfig config_;
    std::deque<Stack> stacks_;
};

}  // namespace maia
