#include "models/common/access.hpp"

#include <fmt/format.h>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"

namespace maia {

Direction direction_of(const Payload& payload) {
    const auto* access = payload.get_extension<Access>();
    if (access != nullptr && payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return access->burst.direction;
    }
    return payload.is_write() ? Direction::kWrite : Direction::kRead;
}

void refuse(Payload& payload, const sc_core::sc_time& delay, std::string_view what,
            std::string_view note, tlm::tlm_response_status status) {
    payload.set_response_status(status);
    const auto* access = payload.get_extension<Access>();
    // The data that follows a reservation will be refused in its turn.
    if (access != nullptr && access->kind == Access::Kind::kReserve) {
        return;
    }
    const char* verb = direction_of(payload) == Direction::kWrite ? "wrote" : "read";
    emit(GuestError{.time = now() + from_sc(delay),
                    .initiator = access != nullptr ? access->initiator : nullptr,
                    .what = fmt::format("{} {}", verb, what),
                    .note = note});
}

}  // namespace maia
