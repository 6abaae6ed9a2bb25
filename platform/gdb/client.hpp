// Whoever is connected to the port, if anybody is. Free of SystemC.
//
// A connection counts from its first packet, so one that only probes the port disturbs nothing.
#pragma once

#include <poll.h>

#include <optional>
#include <span>
#include <string>

#include "platform/gdb/connection.hpp"
#include "platform/gdb/server.hpp"
#include "platform/linux/descriptor.hpp"

namespace maia::gdb {

class Client {
public:
    Client(const FileDescriptor& listener, const Roster& roster, Debuggee& debuggee)
        : listener_(listener), roster_(roster), debuggee_(debuggee) {}

    bool is_present() const { return server_.has_value(); }

    /// While the node runs: whether a client has come, has gone or has sent Ctrl-C.
    bool wants_attention();

    /// While it stands still: serves what has come, up to a request. To go is to detach.
    std::optional<Request> serve();

    /// Waits a short while for the client, or for `others`. Returns whether one of those is ready.
    bool wait(std::span<const pollfd> others = {}) const;

    /// See Server.
    std::optional<Request> report(const Stop& stop);
    void report_exit(int status);

    void dismiss();

private:
    void admit();
    std::optional<std::string> receive();
    bool has_gone() const { return server_ && connection_->descriptor() < 0; }

    const FileDescriptor& listener_;
    const Roster& roster_;
    Debuggee& debuggee_;
    std::optional<Connection> connection_;
    std::optional<Server> server_;
    std::optional<std::string> first_packet_;
};

}  // namespace maia::gdb
