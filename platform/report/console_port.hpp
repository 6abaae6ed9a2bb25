// The host's end of a console: the standard streams, a pseudo-terminal or a file. Free of SystemC.
#pragma once

#include <termios.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/config/place.hpp"

namespace maia {

class ConsolePort {
public:
    // Each throws InputError at `place` if the host refuses.

    /// A terminal on standard input passes each key at once and unechoed, until the port is gone.
    static std::unique_ptr<ConsolePort> standard_streams(bool with_input);
    static std::unique_ptr<ConsolePort> pseudo_terminal(const Place& place);

    /// Replaces the file. It grows during the run, so that it can be followed.
    static std::unique_ptr<ConsolePort> file(const std::filesystem::path& path, bool append,
                                             const Place& place);

    ~ConsolePort();

    ConsolePort(const ConsolePort&) = delete;
    ConsolePort& operator=(const ConsolePort&) = delete;

    /// "standard output", "/dev/pts/3" or the file's name.
    const std::string& name() const { return name_; }

    void write(std::string_view bytes);
    void flush();
    bool is_mid_line() const { return mid_line_; }

    /// The `errno` of the first write that failed, or 0.
    int write_error() const { return write_error_; }

    /// For `poll`. It is negative where there is no input, or no more.
    int input_descriptor() const { return input_; }

    /// Whatever has arrived. It does not wait.
    std::string read();

private:
    ConsolePort(std::string name, int output) : name_(std::move(name)), output_(output) {}

    bool wait_for_room();
    void let_reader_finish() const;

    std::string name_;
    int output_;
    int input_ = -1;
    int far_end_ = -1;  ///< A pseudo-terminal's, held open so that users may come and go.
    std::vector<int> owned_;
    std::optional<termios> terminal_before_;

    std::string pending_;
    bool mid_line_ = false;
    bool is_unread_ = false;
    int write_error_ = 0;
};

}  // namespace maia
