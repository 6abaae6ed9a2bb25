// What lies between the platform and the sockets and interrupts of somebody else's TLM model. The
// model's sockets may have any width.
#pragma once

#include <list>

#include "models/common/target.hpp"
#include "models/rtl/master_port.hpp"

namespace maia {

/// Leads to a target socket. The model sees no ignore command, and grants no DMI. It fails if it
/// keeps an access waiting for the specification's `timeout_cycles`.
class TargetBridge : public Target, private tlm::tlm_bw_transport_if<> {
public:
    TargetBridge(const sc_module_name& name, sc_core::sc_export<tlm::tlm_fw_transport_if<>>& model,
                 const BlockSpec& spec);

    void declare_state(State& state) override;

private:
    struct Call {
        Time deadline;
        Direction direction;
        Address offset;
        const Initiator* initiator;
    };

    void call_model(Payload& payload, sc_core::sc_time& delay);
    void give_up();

    void transport(Payload& payload, sc_core::sc_time& delay) override;
    unsigned debug(Payload& payload) override { return model_->transport_dbg(payload); }

    tlm::tlm_sync_enum nb_transport_bw(Payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        return tlm::TLM_COMPLETED;
    }

    void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

    sc_core::sc_export<tlm::tlm_fw_transport_if<>>& model_;
    const BlockSpec& spec_;
    std::list<Call> calls_;  ///< Those that have not returned, oldest first.
    Timer timeout_{*this, "timeout"};
};

/// Leads from an initiator socket, through its windows and a BusMaster. It grants no DMI.
class MasterBridge : public Target {
public:
    MasterPort port;

    MasterBridge(const sc_module_name& name, sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>& model,
                 const MasterSpec& spec, const Initiator& who, unsigned index);

    void hear_of_progress(Handle handle);

    void declare_state(State& state) override;

private:
    void transport(Payload& payload, sc_core::sc_time& delay) override;
    unsigned debug(Payload& payload) override;

    Response move(bool is_write, Address address, std::span<uint8_t> bytes, Time& delay);

    template <class Ask>
    Response until_answered(Ask ask);

    // These are the model's threads, which may wait.
    sc_core::sc_mutex one_at_a_time_;
    sc_core::sc_event progress_;
    uint64_t read_position_ = 0;
    unsigned under_way_ = 0;
};

/// A signal that any of the model's processes may write, and that reaches a wire within the write.
class InterruptLine : public sc_core::sc_signal<bool, sc_core::SC_UNCHECKED_WRITERS> {
public:
    explicit InterruptLine(IrqOut& wire)
        : sc_signal(sc_core::sc_gen_unique_name("interrupt")), wire_(wire) {}

    void write(const bool& level) override {
        sc_signal::write(level);
        wire_.set(level);
    }

private:
    IrqOut& wire_;
};

}  // namespace maia
