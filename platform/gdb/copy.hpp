// Copies of the simulator, made with fork(), which hold a moment of the run or replay from one.
// Free of SystemC.
//
// A copy has no effect on the world: its descriptors lead to /dev/null, and it writes no file. It
// takes orders from the original over a socket, and exits when that closes, for whatever reason.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <variant>

#include "platform/gdb/errand.hpp"
#include "platform/linux/descriptor.hpp"

namespace maia::gdb {

/// A copy could not be made, or has died, as it may when memory is short.
struct CopyLost {};

/// The copy's end of the socket.
class Orders {
public:
    using Answer = std::function<std::string(const Question&)>;

    explicit Orders(FileDescriptor socket);

    /// Gives the account of the last errand, if there was one, and serves until the next.
    Errand await(const Account& account, const Answer& answer);

private:
    FileDescriptor socket_;
    bool owes_account_ = false;
};

/// The original's hold on a copy, which ends with it. Whatever talks to the copy throws CopyLost.
class Copy {
public:
    /// Returns twice: a Copy in this process, and its Orders in the new one.
    static std::variant<Copy, Orders> of_this_process(Position position);

    Copy(Copy&&) = default;
    Copy& operator=(Copy&& other) noexcept;
    ~Copy();

    Position position() const { return position_; }

    Copy clone() const;
    std::string answer(const Question& question) const;

    /// Returns within a fraction of a second, however far it has got.
    std::optional<Finding> run(const Errand& errand);

private:
    Copy(FileDescriptor socket, Position position);

    FileDescriptor socket_;
    pid_t pid_ = 0;
    Position position_;
};

}  // namespace maia::gdb
