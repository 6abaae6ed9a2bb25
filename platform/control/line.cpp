#include "platform/control/line.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "platform/node/simulation.hpp"

namespace maia::control {

namespace {

using Sizes = std::array<uint64_t, 2>;

/// `move(done)` is a system call for the bytes that are left.
template <class Move>
void move_whole(size_t size, Move move) {
    for (size_t done = 0; done < size;) {
        if (const ssize_t moved = move(done); moved > 0) {
            done += moved;
        } else if (moved == 0 || errno != EINTR) {
            throw RunEnded(Outcome::kSuccess, "");
        }
    }
}

}  // namespace

Message Line::receive() const {
    Sizes sizes{};
    std::memcpy(sizes.data(), receive_bytes(sizeof sizes).data(), sizeof sizes);
    return {nlohmann::json::parse(receive_bytes(sizes[0])), receive_bytes(sizes[1])};
}

void Line::send(const Message& message) const {
    // A console may print any bytes.
    const std::string text =
        message.fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const Sizes sizes{text.size(), message.data.size()};
    send_bytes(std::string(reinterpret_cast<const char*>(sizes.data()), sizeof sizes) + text);
    send_bytes(message.data);
}

bool Line::has_closed() const {
    pollfd watch{.fd = descriptor_, .events = POLLRDHUP, .revents = 0};
    return poll(&watch, 1, 0) > 0;
}

std::string Line::receive_bytes(size_t size) const {
    std::string bytes(size, '\0');
    move_whole(size, [&](size_t done) { return recv(descriptor_, &bytes[done], size - done, 0); });
    return bytes;
}

void Line::send_bytes(std::string_view bytes) const {
    move_whole(bytes.size(), [&](size_t done) {
        return ::send(descriptor_, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
    });
}

}  // namespace maia::control
