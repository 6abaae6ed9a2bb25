// A packet of the AI Transport Layer, as a structure. Its framing is assumed to be RoCEv2's.
// Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/address.hpp"
#include "models/common/state.hpp"
#include "models/network/shared_bytes.hpp"

namespace maia {

/// Each request stands alone, so that packets can take different paths and land in any order.
struct Packet {
    static constexpr uint32_t kMaxPayload = SharedBytes::kUsualSize;

    enum class Opcode : uint8_t {
        kWrite = 0x0a,
        kReadRequest = 0x0c,
        kReadResponse = 0x10,
        kAcknowledge = 0x11,
        kFetchAdd = 0x14,  ///< A signal. Its data is the amount.
    };

    enum class Syndrome : uint8_t { kDone = 0x1f, kWrongKey = 0x62, kBusError = 0x63 };

    Opcode opcode = Opcode::kWrite;
    Syndrome syndrome = Syndrome::kDone;
    bool congested = false;      ///< FECN: it has met a long queue.
    bool was_congested = false;  ///< BECN: the request that it answers had.
    uint8_t entropy = 0;         ///< The sender's port, which picks the UDP source port.
    uint16_t source = 0;
    uint16_t destination = 0;

    // An answer repeats these three. The queue pair number stands for the first two.
    Handle queue = 0;
    uint64_t connection = 0;
    uint64_t sequence = 0;

    Address address = 0;
    uint32_t key = 0;
    uint32_t length = 0;
    SharedBytes data;

    bool is_answer() const {
        return opcode == Opcode::kReadResponse || opcode == Opcode::kAcknowledge;
    }

    /// What it takes of a link: preamble and gap 20, Ethernet 18, IPv4 20, UDP 8, BTH 12 and ICRC
    /// 4; then the atomic header's 28, or RETH 16 or AETH 4 and the data padded to whole words.
    uint64_t wire_bytes() const {
        const uint64_t padded = (uint64_t{data.size()} + 3) / 4 * 4;
        return 82 + (opcode == Opcode::kFetchAdd ? 28 : (is_answer() ? 4 : 16) + padded);
    }

    void declare_state(State& state);
};

}  // namespace maia
