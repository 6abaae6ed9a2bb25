// The stacks behind one memory interface die, interleaved into one stretch of addresses.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "models/memory/config.hpp"
#include "models/memory/ecc_memory.hpp"

namespace maia {

class HbmController;

class HbmRegion : public EccMemory {
public:
    HbmRegion(const sc_module_name& name, const HbmConfig& config);
    ~HbmRegion() override;

    void connect(unsigned stack, HbmController& controller);

private:
    struct Stack {
        explicit Stack(const char* name) : accesses(name) {}

        tlm_utils::simple_initiator_socket<HbmRegion> accesses;
        Input<bool> enabled;
        Input<Time> read_latency;
        Input<Time> write_latency;
        PulseIn<> erase;
    };

    void transport(Payload& payload, sc_core::sc_time& delay) override;
    bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) override;

    Stack* first_disabled();
    sc_core::sc_time latency(Direction direction) const;
    void reserve(Payload& payload, Burst& burst, sc_core::sc_time& delay);

    std::deque<Stack> stacks_;
};

}  // namespace maia
