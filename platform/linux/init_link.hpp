// Our end of the mailbox: joins the guest's command to our standard streams, and takes its files.
#pragma once

#include <termios.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "platform/config/files.hpp"
#include "platform/linux/guest/mailbox.h"
#include "platform/linux/qemu.hpp"

namespace maia {

class InitLink {
public:
    /// Returns what is wrong with the fault, if anything.
    std::function<std::string(std::string_view words)> on_inject;

    /// Init waits until `answer` is called.
    std::function<void(std::string_view sections)> on_debug;

    /// Throws InputError if a file to take could not be written.
    InitLink(const LinuxOptions& options, const GuestRam& ram, FileDescriptor& bell);

    /// Gives the terminal its modes back.
    ~InitLink();

    InitLink(const InitLink&) = delete;
    InitLink& operator=(const InitLink&) = delete;

    /// Its handlers throw InputError when they cannot write.
    void watch(Poll& poll);

    void answer(std::string_view bytes = {});

    bool has_started() const { return has_started_; }

    /// The command's, once it has ended and the files have been taken. If one was missing, it is
    /// not 0.
    std::optional<int> status() const { return status_; }

    /// Why the command will never run.
    const std::optional<std::string>& failure() const { return failure_; }

private:
    struct Wanted {
        explicit Wanted(const FilePair& pair)
            : guest(pair.guest), file(pair.host, Place("--take")) {}

        std::filesystem::path guest;
        OutputFile file;
    };

    void serve();
    void start();
    void take(guest_message message, std::string_view bytes);
    void pass_input();
    void follow_window();
    void send(guest_message message, size_t size);

    guest_mailbox& mailbox_;
    FileDescriptor& bell_;
    guest_settings settings_;
    std::optional<termios> terminal_modes_;
    std::deque<Wanted> wanted_;

    bool has_started_ = false;
    bool may_send_ = false;
    bool lacks_file_ = false;
    std::optional<int> status_;
    std::optional<std::string> failure_;
};

}  // namespace maia
