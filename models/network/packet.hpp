// A packet of the AI Transport Layer, as a structure. Its framing is assumed to be RoCEv2's.
// Free of SystemC.
#pragma once

#include <cstdint>
#include <vector>

#include "models/common/address.hpp"
#include "models/common/state.hpp"
#include "models/common/wire.hpp"

namespace maia {

/// Each request stands alone, so that packets can take different paths and land in any order.
struct Packet {
    static constexpr uint32_t kMaxPayload = 4096;

    enum class Opcode : uint8_t {
        kWrite = 0x0a,
        kReadRequest = 0x0c,
        kReadResponse = 0x10,
        kAcknowledge = 0x11,
    };

    Opcode opcode = Opcode::kWrite;
    bool refused = false;  ///< In an answer: the access ended in a bus error.
    uint16_t source = 0;
    uint16_t destination = 0;
    Handle flow = 0;        ///< The queue that made the request.
    uint64_t sequence = 0;  ///< An answer repeats its request's.
    Address address = 0;
    uint32_t length = 0;
    std::vector<uint8_t> data;

    bool is_request() const { return opcode == Opcode::kWrite || opcode == Opcode::kReadRequest; }

    /// What it takes of a link: preamble and gap 20, Ethernet 18, IPv4 20, UDP 8, BTH 12, ICRC 4,
    /// then RETH 16 or AETH 4, and the data padded to whole words.
    uint64_t wire_bytes() const { return 82 + (is_request() ? 16 : 4) + (data.size() + 3) / 4 * 4; }

    void declare_state(State& state) {
        state.field("opcode", opcode);
        state.field("refused", refused);
        state.field("source", source);
        state.field("destination", destination);
        state.field("flow", flow);
        state.field("sequence", sequence);
        state.field("address", address);
        state.field("length", length);
        state.field("data", data);
    }
};

/// Hands a packet over, with the time at which it will have arrived. The receiver may move from it.
using PacketIn = PulseIn<Packet&, Time>;
using PacketOut = PulseOut<Packet&, Time>;

}  // namespace maia
