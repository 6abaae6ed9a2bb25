// Lockstep's sockets and taps, which only its own files need to see.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/rtl/lockstep.hpp"

namespace maia {

/// Logs what one of the reference's masters does, or answers one of the device's.
class Lockstep::Tap : public BusTap {
public:
    enum class Side { kReference, kDevice };

    Tap(Lockstep& lockstep, Side side, unsigned master)
        : lockstep_(lockstep), side_(side), master_(master) {}
    virtual ~Tap() = default;

    Response pass(const Call& call, const std::function<Response()>& onward) override;

private:
    Response watch(const Call& call, Response response);
    Response answer(const Call& call);

    Lockstep& lockstep_;
    Side side_;
    unsigned master_;

    /// What has been requested of other XPUs and not collected, by its position.
    std::map<uint64_t, Range> requests_;
};

struct Lockstep::Ports {
    std::deque<tlm_utils::simple_initiator_socket<Ports>> to_device;

    /// Only the device's reservations get this far. They take no time, and no share of anything.
    std::deque<tlm_utils::simple_target_socket<Ports>> from_device;
    std::deque<Tap> taps;

    // NOLINTNEXTLINE(readability-convert-member-functions-to-static): a socket wants a member.
    void accept(Payload& payload, sc_core::sc_time& /*delay*/) {
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

}  // namespace maia
