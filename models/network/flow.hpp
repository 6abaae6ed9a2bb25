// What the transport remembers about one queue's requests to other XPUs. Free of SystemC.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "models/common/state.hpp"
#include "models/network/packet.hpp"

namespace maia {

class Flow {
public:
    /// Whose turn it is among the ports of a route.
    unsigned next_port = 0;

    /// Whether the queue has been told to ask again.
    bool is_waiting = false;

    /// When the requests that are still open will be given up.
    Time deadline = kNever;

    /// `position` is where a read's bytes belong in the queue's stream.
    void open(const Packet& request, uint64_t position);

    /// Returns false for an answer that nobody is waiting for any more.
    bool close(Packet& answer);

    /// Fails all open requests.
    void give_up();

    /// The bytes of all open requests.
    uint64_t bytes_under_way() const { return bytes_under_way_; }

    /// Reports, once, that a request has failed; the flow then starts afresh.
    bool take_failure();

    /// Takes the bytes from `position` on if they have all come, and drops any before them.
    bool collect(uint64_t position, std::span<uint8_t> data);

    void declare_state(State& state);

private:
    struct Request {
        uint64_t length;
        uint64_t position;

        void declare_state(State& state);
    };

    std::map<uint64_t, Request> open_;                  ///< By sequence number.
    std::map<uint64_t, std::vector<uint8_t>> answers_;  ///< By position.
    uint64_t bytes_under_way_ = 0;
    bool failed_ = false;

    /// The answers from where `collect` last looked up to here have no gap.
    uint64_t whole_until_ = 0;
};

}  // namespace maia
