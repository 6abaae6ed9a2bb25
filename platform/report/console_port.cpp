#include "platform/report/console_port.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include "platform/config/standard_streams.hpp"

namespace maia {

namespace {

constexpr size_t kBufferSize = 0x10000;

/// How long a pseudo-terminal's reader may keep the run waiting, since there may be none.
constexpr std::chrono::milliseconds kPatience{250};

bool is_ready(int descriptor, short events, int timeout_ms) {
    pollfd request{.fd = descriptor, .events = events};
    return poll(&request, 1, timeout_ms) > 0;
}

}  // namespace

std::unique_ptr<ConsolePort> ConsolePort::standard_streams(bool with_input) {
    std::unique_ptr<ConsolePort> port(new ConsolePort("standard output", STDOUT_FILENO));
    if (!with_input) {
        return port;
    }
    port->input_ = STDIN_FILENO;
    if (termios settings{}; tcgetattr(STDIN_FILENO, &settings) == 0) {
        port->terminal_before_ = settings;
        settings.c_lflag &= ~(ICANON | ECHO);
        settings.c_iflag &= ~ICRNL;
        settings.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
    return port;
}

std::unique_ptr<ConsolePort> ConsolePort::pseudo_terminal(const Place& place) {
    int near_end = -1;
    int far_end = -1;
    if (openpty(&near_end, &far_end, nullptr, nullptr, nullptr) != 0) {
        place.fail(fmt::format("cannot open a pseudo-terminal: {}", std::strerror(errno)));
    }
    termios settings{};
    tcgetattr(far_end, &settings);
    cfmakeraw(&settings);
    tcsetattr(far_end, TCSANOW, &settings);
    fcntl(near_end, F_SETFL, O_NONBLOCK);

    std::unique_ptr<ConsolePort> port(new ConsolePort(ptsname(near_end), near_end));
    port->input_ = near_end;
    port->far_end_ = far_end;
    port->owned_ = {near_end, far_end};
    return port;
}

std::unique_ptr<ConsolePort> ConsolePort::file(const std::filesystem::path& path, bool append,
                                               const Place& place) {
    const int descriptor = open_for_writing(path, append);
    if (descriptor < 0) {
        const char* reason = std::strerror(errno);
        place.fail(fmt::format("cannot write {}: {}", quote(path.native()), reason));
    }
    std::unique_ptr<ConsolePort> port(new ConsolePort(quote(path.native()), descriptor));
    port->owned_ = {descriptor};
    return port;
}

ConsolePort::~ConsolePort() {
    flush();
    if (far_end_ >= 0 && !is_unread_) {
        let_reader_finish();
    }
    if (terminal_before_) {
        tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_before_);
    }
    for (const int descriptor : owned_) {
        close(descriptor);
    }
}

void ConsolePort::write(std::string_view bytes) {
    if (bytes.empty()) {
        return;
    }
    pending_ += bytes;
    mid_line_ = bytes.back() != '\n';
    if (pending_.size() >= kBufferSize) {
        flush();
    }
}

void ConsolePort::flush() {
    for (std::string_view left = pending_; !left.empty() && write_error_ == 0;) {
        if (const ssize_t written = ::write(output_, left.data(), left.size()); written >= 0) {
            left.remove_prefix(written);
            is_unread_ = false;
        } else if (errno != EAGAIN && errno != EINTR) {
            write_error_ = errno;
        } else if (!wait_for_room()) {
            break;
        }
    }
    pending_.clear();
}

std::string ConsolePort::read() {
    if (!is_ready(input_, POLLIN, 0)) {
        return {};
    }
    std::string bytes(kBufferSize, '\0');
    const ssize_t count = ::read(input_, bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
        input_ = -1;
    }
    bytes.resize(std::max<ssize_t>(count, 0));
    return bytes;
}

/// False if the output is to be dropped, as on a serial line to which nobody listens.
bool ConsolePort::wait_for_room() {
    if (far_end_ < 0) {
        is_ready(output_, POLLOUT, -1);
        return true;
    }
    is_unread_ = is_unread_ || !is_ready(output_, POLLOUT, kPatience.count());
    return !is_unread_;
}

/// Closing a pseudo-terminal discards what has not been read.
void ConsolePort::let_reader_finish() const {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (is_ready(far_end_, POLLIN, 0) && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

}  // namespace maia
