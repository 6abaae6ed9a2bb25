// What our initiators add to a TLM-2.0 generic payload, and helpers for targets.
//
// The extension is ignorable. A transaction without it is an ordinary one of the base protocol, and
// pays both latency and bandwidth on its way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tlm>
#include <vector>

#include "models/common/address.hpp"
#include "models/common/initiator.hpp"
#include "models/common/scheduler.hpp"

namespace maia {

using Payload = tlm::tlm_generic_payload;
using InitiatorSocket = tlm::tlm_initiator_socket<>;
using TargetSocket = tlm::tlm_target_socket<>;

class Channel;

/// An amount of data that is about to move.
struct Burst {
    Direction direction = Direction::kRead;
    uint64_t bytes = 0;
    uint64_t runs = 1;                 ///< How many separate stretches of addresses it touches.
    std::optional<uint64_t> stride{};  ///< How far apart they start; none if they lie anywhere.

    /// The bursts of one multicast share a list of the channels that their data has crossed, so
    /// that it crosses each only once.
    std::vector<const Channel*>* crossed = nullptr;
};

struct Access : tlm::tlm_extension<Access> {
    /// Bulk data moves in two steps. A reservation passes along its path and finds when it will
    /// finish; at that time the data lands, by DMI or not. So DMI cannot change the timing.
    enum class Kind {
        kWord,     ///< A load, store or descriptor fetch: it pays latency, and no bandwidth.
        kReserve,  ///< An ignore command that takes `burst`'s share of each resource on the path.
        kLand,     ///< Data whose time has been reserved. To another XPU it is posted.
        kCredit,   ///< An ignore command that succeeds when the transport has room for more.
        kRequest,  ///< An ignore command that asks another XPU for `burst.bytes` bytes.
        kCollect,  ///< Reads requested bytes, in the order in which they were requested.
        kFence,    ///< An ignore command that succeeds once all posted writes have landed.
    };

    const Initiator* initiator = nullptr;
    Kind kind = Kind::kWord;
    Burst burst;

    /// For kRequest and kCollect: where the bytes lie in the stream of all that were requested.
    uint64_t position = 0;

    /// Answer to kReserve: when the last resource on the path will be done with the burst.
    Time drained{};

    /// Answer to kCredit, kCollect and kFence: not yet; try again when the transport says so.
    bool deferred = false;

    /// Answer to a read that has ended in an error: ECC could not correct the data.
    bool poisoned = false;

    tlm::tlm_extension_base* clone() const override { return new Access(*this); }
    void copy_from(const tlm::tlm_extension_base& other) override {
        *this = static_cast<const Access&>(other);
    }
};

/// How many addresses the payload covers, which streaming makes fewer than its bytes.
inline uint64_t address_span(const Payload& payload) {
    const unsigned length = payload.get_data_length();
    const unsigned width = payload.get_streaming_width();
    return std::max(1U, width == 0 ? length : std::min(length, width));
}

inline std::span<uint8_t> data_of(const Payload& payload) {
    return {payload.get_data_ptr(), payload.get_data_length()};
}

inline bool byte_enabled(const Payload& payload, size_t index) {
    const uint8_t* enables = payload.get_byte_enable_ptr();
    const unsigned length = payload.get_byte_enable_length();
    return enables == nullptr || length == 0 || enables[index % length] == TLM_BYTE_ENABLED;
}

/// Which way the data of this payload, or of the burst that it stands for, will go.
Direction direction_of(const Payload& payload);

/// Ends the transaction in a bus error and reports why, as "read " or "wrote " and then `what`.
void refuse(Payload& payload, const sc_core::sc_time& delay, std::string_view what,
            std::string_view note = {},
            tlm::tlm_response_status status = tlm::TLM_GENERIC_ERROR_RESPONSE);

}  // namespace maia
