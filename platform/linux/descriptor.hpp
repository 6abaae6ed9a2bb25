// File descriptors that close themselves, and waiting on several. Failures are std::system_errors.
#pragma once

#include <poll.h>

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace maia {

/// Returns the result of a system call, unless it is negative.
int checked(int result, const char* call);

/// All that we make are closed on exec.
class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int number) : number_(number) {}
    FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~FileDescriptor();

    int number() const { return number_; }
    bool is_open() const { return number_ >= 0; }
    void close() { *this = FileDescriptor(); }

    /// The name by which a child that inherits it can open it.
    std::string path() const;

    /// What has come, without waiting. At the end of the stream it closes.
    std::string read_available();

    /// For a socket. A peer that has gone is for the reader to notice.
    void send(std::string_view bytes) const;

private:
    int number_ = -1;
};

/// Returns false, and sets errno, unless all was written.
bool write_all(int descriptor, std::string_view bytes);

/// A connection to a child.
struct Ends {
    FileDescriptor ours;
    FileDescriptor theirs;

    static Ends of_socket();
    static Ends of_pipe_to_us();
};

FileDescriptor make_memory_file(const char* name);

/// One wait for input.
class Poll {
public:
    /// A negative descriptor is never ready.
    void watch(int descriptor, std::function<void()> on_ready);

    /// Calls the handlers of those that are ready, in the order in which they were added.
    void wait(std::chrono::nanoseconds longest);

private:
    std::vector<pollfd> watches_;
    std::vector<std::function<void()>> handlers_;
};

}  // namespace maia
