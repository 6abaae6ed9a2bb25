#include "models/network/packet.hpp"

namespace maia {

void Packet::declare_state(State& state) {
    state.field("opcode", opcode);
    state.field("syndrome", syndrome);
    state.field("congested", congested);
    state.field("was_congested", was_congested);
    state.field("entropy", entropy);
    state.field("source", source);
    state.field("destination", destination);
    state.field("queue", queue);
    state.field("connection", connection);
    state.field("sequence", sequence);
    state.field("address", address);
    state.field("key", key);
    state.field("length", length);
    state.field("data", data);
}

}  // namespace maia
