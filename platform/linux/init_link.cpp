#include "platform/linux/init_link.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

static_assert(std::cmp_less_equal(sizeof(guest_mailbox), GUEST_MAILBOX_SIZE));

guest_window terminal_window() {
    winsize size{};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    return {size.ws_row, size.ws_col};
}

/// Reading the terminal would stop a run that is in the background.
bool is_input_ours() {
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

void pass_output(int stream, std::string_view bytes) {
    if (!write_all(stream, bytes)) {
        Place("maia-vp").fail(
            fmt::format("cannot write the command's output: {}", std::strerror(errno)));
    }
}

}  // namespace

InitLink::InitLink(const LinuxOptions& options, const GuestRam& ram, FileDescriptor& bell)
    : mailbox_(*reinterpret_cast<guest_mailbox*>(&ram.bytes()[GUEST_MAILBOX_ADDRESS])),
      bell_(bell),
      settings_{.has_terminal = options.command.empty() && isatty(STDIN_FILENO) != 0,
                .has_debugger = options.gdb_port.has_value(),
                .window = terminal_window()} {
    for (const FilePair& pair : files_to_take(options)) {
        wanted_.emplace_back(pair);
    }
}

InitLink::~InitLink() {
    if (terminal_modes_) {
        tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_modes_);
    }
}

void InitLink::watch(Poll& poll) {
    if (may_send_ && settings_.has_terminal) {
        follow_window();
    }
    if (may_send_ && is_input_ours()) {
        poll.watch(STDIN_FILENO, [this] { pass_input(); });
    }
    poll.watch(bell_.number(), [this] {
        for (const char bell : bell_.read_available()) {
            if (bell == GUEST_BELL_UP) {
                serve();
            } else if (bell == GUEST_BELL_DOWN) {
                may_send_ = true;
            }
        }
    });
}

void InitLink::answer(std::string_view bytes) {
    mailbox_.up.size = bytes.copy(mailbox_.up.data, sizeof mailbox_.up.data);
    bell_.send(std::string(1, GUEST_BELL_UP));
}

/// The guest can write anything in the box, and at any time.
void InitLink::serve() {
    const uint32_t message = mailbox_.up.message;
    const uint32_t size = mailbox_.up.size;
    const std::string bytes(mailbox_.up.data, std::min(size, GUEST_BOX_CAPACITY));
    switch (message) {
        case GUEST_STARTED: start(); return;
        case GUEST_DEBUG: on_debug(bytes); return;
        case GUEST_INJECT: answer(on_inject(bytes)); return;
        case GUEST_LOAD_FAILED: failure_ = "the module does not load: " + bytes; return;
        case GUEST_EXIT:
            status_ = std::max<int>(static_cast<uint8_t>(bytes[0]), lacks_file_);
            return;
        case GUEST_STDOUT: pass_output(STDOUT_FILENO, bytes); break;
        case GUEST_STDERR: pass_output(STDERR_FILENO, bytes); break;
        case GUEST_FILE_DATA:
        case GUEST_FILE_END: take(static_cast<guest_message>(message), bytes); break;
        default: break;
    }
    answer();
}

void InitLink::start() {
    if (termios modes{};
        settings_.has_terminal && !terminal_modes_ && tcgetattr(STDIN_FILENO, &modes) == 0) {
        terminal_modes_ = modes;
        cfmakeraw(&modes);
        // Our own messages end their lines as before.
        modes.c_oflag = terminal_modes_->c_oflag;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    has_started_ = may_send_ = true;
    answer(text_of(bytes_of(settings_)));
}

void InitLink::take(guest_message message, std::string_view bytes) {
    if (wanted_.empty()) {
        return;
    }
    auto& [guest, file] = wanted_.front();
    if (message == GUEST_FILE_DATA) {
        file.write(bytes);
        return;
    }
    if (bytes.empty()) {
        file.commit();
    } else {
        lacks_file_ = true;
        fmt::print(stderr, "--take: error: cannot read {} in the guest: {}\n",
                   quote(guest.native()), bytes);
    }
    wanted_.pop_front();
}

/// Init keeps the message that says the input has ended, so no other follows it.
void InitLink::pass_input() {
    const ssize_t size = read(STDIN_FILENO, mailbox_.down.data, sizeof mailbox_.down.data);
    if (size >= 0 || (errno != EAGAIN && errno != EINTR)) {
        send(GUEST_STDIN, std::max<ssize_t>(size, 0));
    }
}

void InitLink::follow_window() {
    const guest_window window = terminal_window();
    if (window.rows != settings_.window.rows || window.columns != settings_.window.columns) {
        settings_.window = window;
        std::memcpy(mailbox_.down.data, &window, sizeof window);
        send(GUEST_RESIZE, sizeof window);
    }
}

void InitLink::send(guest_message message, size_t size) {
    mailbox_.down.message = message;
    mailbox_.down.size = size;
    may_send_ = false;
    bell_.send(std::string(1, GUEST_BELL_DOWN));
}

}  // namespace maia
