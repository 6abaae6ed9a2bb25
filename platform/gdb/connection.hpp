// One client's stream of packets, with its acknowledgements. Free of SystemC.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/gdb/packets.hpp"
#include "platform/linux/descriptor.hpp"

namespace maia::gdb {

class Connection {
public:
    explicit Connection(FileDescriptor socket) : socket_(std::move(socket)) {}

    /// Negative once the client has gone.
    int descriptor() const { return socket_.number(); }

    /// The next packet, if it has come. It does not wait.
    std::optional<std::string> receive();

    void send(std::string_view body);

    void stop_acknowledging() { acknowledges_ = false; }

    /// Whether `receive` has met a Ctrl-C since this was last asked.
    bool take_interrupt() { return std::exchange(is_interrupted_, false); }

private:
    void acknowledge(std::string_view mark) const;

    FileDescriptor socket_;
    PacketReader reader_;
    std::string unread_;
    size_t read_ = 0;
    std::string last_sent_;
    bool acknowledges_ = true;
    bool is_interrupted_ = false;
};

}  // namespace maia::gdb
