#include "platform/gdb/client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <vector>

namespace maia::gdb {

namespace {

/// In milliseconds. A signal that comes just before a wait is noticed this much later.
constexpr int kLongestWait = 200;
constexpr int kWaitsForGoodbye = 4;

}  // namespace

bool Client::wants_attention() {
    // In all-stop mode, a client has nothing to say to a node that runs.
    while (server_ && !first_packet_ && receive()) {
    }
    admit();
    return first_packet_ || has_gone() || (server_ && server_->is_interrupted());
}

std::optional<Request> Client::serve() {
    admit();
    while (server_) {
        const std::optional<std::string> packet =
            first_packet_ ? std::exchange(first_packet_, std::nullopt) : receive();
        if (!packet) {
            break;
        }
        if (std::optional<Request> request = server_->handle(*packet)) {
            return request;
        }
        if (packet == "QStartNoAckMode") {
            connection_->stop_acknowledging();
        }
    }
    return has_gone() ? std::optional(Request{Request::Kind::kDetach}) : std::nullopt;
}

bool Client::wait(std::span<const pollfd> others) const {
    std::vector<pollfd> watches(others.begin(), others.end());
    watches.push_back({listener_.number(), POLLIN});
    watches.push_back({connection_ ? connection_->descriptor() : -1, POLLIN});
    poll(watches.data(), watches.size(), kLongestWait);
    return std::ranges::any_of(std::span(watches).first(others.size()),
                               [](const pollfd& watch) { return watch.revents != 0; });
}

std::optional<Request> Client::report(const Stop& stop) {
    return server_ ? server_->report(stop) : std::nullopt;
}

void Client::report_exit(int status) {
    if (server_) {
        server_->report_exit(status);
        // GDB has more to ask. If that met a closed socket, it would blame the network.
        shutdown(connection_->descriptor(), SHUT_WR);
        for (int round = 0; round < kWaitsForGoodbye && !has_gone(); ++round) {
            wait();
            receive();
        }
    }
}

void Client::dismiss() {
    first_packet_.reset();
    server_.reset();
    connection_.reset();
}

/// A newcomer takes the place of one that has said nothing, and is turned away otherwise.
void Client::admit() {
    if (pollfd watch{listener_.number(), POLLIN}; !has_gone() && poll(&watch, 1, 0) > 0) {
        FileDescriptor socket(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
        if (socket.is_open() && !server_) {
            const int yes = 1;
            setsockopt(socket.number(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
            connection_.emplace(std::move(socket));
        }
    }
    if (!connection_ || server_) {
        return;
    }
    first_packet_ = receive();
    if (first_packet_) {
        server_.emplace(roster_, debuggee_,
                        [this](std::string_view packet) { connection_->send(packet); });
    }
}

std::optional<std::string> Client::receive() {
    std::optional<std::string> packet = connection_->receive();
    if (connection_->take_interrupt() && server_) {
        server_->interrupt();
    }
    return packet;
}

}  // namespace maia::gdb
