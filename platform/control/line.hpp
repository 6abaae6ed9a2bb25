// The socket to the Python package. Free of SystemC.
//
// A message is two sizes of 8 bytes each, that much JSON, and that much data. Each request gets one
// reply. platform/python/maia_vp/_simulator.py is the other end, and changes with this one.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace maia::control {

/// The package refuses other versions.
constexpr unsigned kProtocolVersion = 1;

struct Message {
    nlohmann::json fields = nlohmann::json::object();
    std::string data{};
};

/// Once the other end has gone, each function throws RunEnded, as a success.
class Line {
public:
    explicit Line(int descriptor) : descriptor_(descriptor) {}

    Message receive() const;
    void send(const Message& message) const;

    /// This one only says so.
    bool has_closed() const;

private:
    std::string receive_bytes(size_t size) const;
    void send_bytes(std::string_view bytes) const;

    int descriptor_;
};

}  // namespace maia::control
