#include "platform/gdb/copy.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <type_traits>

#include "platform/config/files.hpp"

namespace maia::gdb {

namespace {

enum class Order { kClone, kAnswer, kRun };

// Both ends are the same program, so plain values travel as they lie in memory.

template <class T>
    requires std::is_trivially_copyable_v<T>
void carry(auto& wire, T& value) {
    wire.bytes(&value, sizeof value);
}

template <class T>
    requires requires(T list) { list.resize(0); }
void carry(auto& wire, T& list) {
    size_t size = list.size();
    carry(wire, size);
    list.resize(size);
    wire.bytes(list.data(), size * sizeof list[0]);
}

void carry_all(auto& wire, auto&... values) {
    (carry(wire, values), ...);
}

void carry(auto& wire, Question& question) {
    carry_all(wire, question.kind, question.core, question.first, question.size, question.text);
}

void carry(auto& wire, Errand& errand) {
    Plan& plan = errand.plan;
    carry_all(wire, plan.breakpoints, plan.watchpoints, plan.step, errand.until, errand.searches);
}

void carry(auto& wire, Account& account) {
    bool has_finding = account.finding.has_value();
    carry_all(wire, account.position, has_finding);
    if (has_finding) {
        auto& [position, stop] = account.finding ? *account.finding : account.finding.emplace();
        carry_all(wire, position, stop.reason, stop.core, stop.watchpoints, stop.ends_step,
                  stop.message);
    }
}

struct Outgoing {
    std::string message;

    void bytes(const void* data, size_t size) {
        message.append(static_cast<const char*>(data), size);
    }
};

struct Incoming {
    const FileDescriptor& socket;

    void bytes(void* data, size_t size) const {
        for (auto* next = static_cast<char*>(data); size != 0;) {
            const ssize_t count = TEMP_FAILURE_RETRY(recv(socket.number(), next, size, 0));
            if (count <= 0) {
                throw CopyLost{};
            }
            next += count;
            size -= count;
        }
    }
};

void put(const FileDescriptor& socket, auto... values) {
    Outgoing wire;
    (carry(wire, values), ...);
    socket.send(wire.message);
}

template <class T>
T get(const FileDescriptor& socket) {
    Incoming wire{socket};
    T value{};
    carry(wire, value);
    return value;
}

/// One byte, with room for a descriptor to go with it.
struct Parcel {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    msghdr header{.msg_iov = &data,
                  .msg_iovlen = 1,
                  .msg_control = control,
                  .msg_controllen = sizeof control};
};

void put_descriptor(const FileDescriptor& socket, int number) {
    Parcel parcel;
    cmsghdr* const control = CMSG_FIRSTHDR(&parcel.header);
    *control = {CMSG_LEN(sizeof number), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(control), &number, sizeof number);
    if (TEMP_FAILURE_RETRY(sendmsg(socket.number(), &parcel.header, MSG_NOSIGNAL)) != 1) {
        throw CopyLost{};
    }
}

FileDescriptor get_descriptor(const FileDescriptor& socket) {
    Parcel parcel;
    if (TEMP_FAILURE_RETRY(recvmsg(socket.number(), &parcel.header, 0)) != 1 ||
        CMSG_FIRSTHDR(&parcel.header) == nullptr) {
        throw CopyLost{};
    }
    int number = 0;
    std::memcpy(&number, CMSG_DATA(CMSG_FIRSTHDR(&parcel.header)), sizeof number);
    return FileDescriptor(number);
}

/// They stay open, so that their owners carry on as before.
void disconnect_all_but(int kept) {
    const FileDescriptor nowhere(checked(open("/dev/null", O_RDWR), "open"));
    std::vector<int> numbers;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        numbers.push_back(std::stoi(entry.path().filename()));
    }
    for (const int number : numbers) {
        // One of them was the listing's own.
        if (number != kept && fcntl(number, F_GETFD) >= 0) {
            checked(dup2(nowhere.number(), number), "dup2");
        }
    }
}

}  // namespace

Orders::Orders(FileDescriptor socket) : socket_(std::move(socket)) {
    try {
        disconnect_all_but(socket_.number());
    } catch (const std::exception&) {
        _exit(EXIT_FAILURE);
    }
    OutputFile::discard_all();
    // The terminal's signals are for the original. Clones need not be waited for.
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
        std::signal(signal, SIG_IGN);
    }
    put(socket_, getpid());
}

Errand Orders::await(const Account& account, const Answer& answer) {
    try {
        if (std::exchange(owes_account_, true)) {
            put(socket_, account);
        }
        for (;;) {
            switch (get<Order>(socket_)) {
                case Order::kRun: return get<Errand>(socket_);
                case Order::kAnswer: put(socket_, answer(get<Question>(socket_))); break;
                case Order::kClone:
                    if (FileDescriptor other = get_descriptor(socket_); fork() == 0) {
                        std::swap(socket_, other);
                        put(socket_, getpid());
                    }
                    break;
            }
        }
    } catch (const CopyLost&) {
        _exit(EXIT_SUCCESS);
    }
}

std::variant<Copy, Orders> Copy::of_this_process(Position position) {
    // A clone that outlives its parent becomes ours to wait for.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Ends ends = Ends::of_socket();
    if (fork() == 0) {
        return Orders(std::move(ends.theirs));
    }
    ends.theirs.close();
    return Copy(std::move(ends.ours), position);
}

Copy::Copy(FileDescriptor socket, Position position)
    : socket_(std::move(socket)), pid_(get<pid_t>(socket_)), position_(position) {}

Copy& Copy::operator=(Copy&& other) noexcept {
    std::swap(socket_, other.socket_);
    std::swap(pid_, other.pid_);
    std::swap(position_, other.position_);
    return *this;
}

Copy::~Copy() {
    if (socket_.is_open()) {
        shutdown(socket_.number(), SHUT_WR);
        for (char byte = 0; TEMP_FAILURE_RETRY(recv(socket_.number(), &byte, 1, 0)) > 0;) {
        }
        TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    }
}

Copy Copy::clone() const {
    Ends ends = Ends::of_socket();
    put(socket_, Order::kClone);
    put_descriptor(socket_, ends.theirs.number());
    ends.theirs.close();
    return {std::move(ends.ours), position_};
}

std::string Copy::answer(const Question& question) const {
    put(socket_, Order::kAnswer, question);
    return get<std::string>(socket_);
}

std::optional<Finding> Copy::run(const Errand& errand) {
    put(socket_, Order::kRun, errand);
    auto account = get<Account>(socket_);
    position_ = account.position;
    return std::move(account.finding);
}

}  // namespace maia::gdb
