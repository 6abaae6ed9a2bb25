#include "platform/linux/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace maia {

int checked(int result, const char* call) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), call);
    }
    return result;
}

FileDescriptor::~FileDescriptor() {
    if (is_open()) {
        ::close(number_);
    }
}

std::string FileDescriptor::path() const {
    return fmt::format("/proc/self/fd/{}", number_);
}

std::string FileDescriptor::read_available() {
    constexpr size_t kLargestRead = 0x10000;
    if (pollfd watch{number_, POLLIN}; poll(&watch, 1, 0) <= 0) {
        return {};
    }
    std::array<char, kLargestRead> bytes;
    const ssize_t size = read(number_, bytes.data(), bytes.size());
    if (size <= 0) {
        close();
        return {};
    }
    return {bytes.data(), static_cast<size_t>(size)};
}

void FileDescriptor::send(std::string_view bytes) const {
    TEMP_FAILURE_RETRY(::send(number_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t size = write(descriptor, bytes.data(), bytes.size());
        if (size >= 0) {
            bytes.remove_prefix(size);
        } else if (errno == EAGAIN) {
            pollfd watch{descriptor, POLLOUT};
            poll(&watch, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

Ends Ends::of_socket() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Ends Ends::of_pipe_to_us() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

FileDescriptor make_memory_file(const char* name) {
    return FileDescriptor(checked(memfd_create(name, MFD_CLOEXEC), "memfd_create"));
}

void Poll::watch(int descriptor, std::function<void()> on_ready) {
    watches_.push_back({.fd = descriptor, .events = POLLIN});
    handlers_.push_back(std::move(on_ready));
}

void Poll::wait(std::chrono::nanoseconds longest) {
    const timespec timeout{longest.count() / std::nano::den, longest.count() % std::nano::den};
    ppoll(watches_.data(), watches_.size(), &timeout, nullptr);
    for (size_t index = 0; index < watches_.size(); ++index) {
        if (watches_[index].revents != 0) {
            handlers_[index]();
        }
    }
}

}  // namespace maia
