// One client's conversation in GDB's remote protocol, in all-stop mode. Free of SystemC.
//
// A client in extended mode sees a process for each program. Any other sees all cores as threads of
// one process, whose breakpoints are for one program.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "platform/gdb/debuggee.hpp"
#include "platform/gdb/packets.hpp"
#include "platform/gdb/roster.hpp"

namespace maia::gdb {

/// What a client wants that takes more than a reply.
struct Request {
    enum class Kind { kForwards, kBackwards, kDetach, kKill };

    Kind kind;
    Plan plan{};
};

class Server {
public:
    using Send = std::function<void(std::string_view packet)>;

    static constexpr size_t kMostBreakpoints = 1024;
    static constexpr size_t kMostWatchpoints = 64;

    Server(const Roster& roster, Debuggee& debuggee, Send send);

    /// Takes any packet, while the node stands still.
    std::optional<Request> handle(std::string_view packet);

    /// Ctrl-C. One that comes just after a stop counts for the next `continue`.
    void interrupt() { is_interrupted_ = has_resumed_; }
    bool is_interrupted() const { return is_interrupted_; }

    /// Tells the client, if it waits to hear. If it is not to hear yet, this says how to go on.
    std::optional<Request> report(const Stop& stop);

    void report_exit(int status);

private:
    using Reply = std::optional<std::string>;

    /// A thread-id, in which either part may stand for all.
    struct Threads {
        std::optional<uint64_t> process;
        std::optional<uint64_t> thread;
    };

    // server.cpp
    Reply dispatch(std::string_view packet);
    Reply negotiate(Arguments arguments);
    Reply transfer(Arguments arguments);
    Reply read_registers();
    Reply read_register(Arguments arguments);
    Reply write_register(Arguments arguments);
    Reply read_memory(Arguments arguments);
    Reply write_memory(Arguments arguments, bool is_binary);
    Reply monitor(Arguments arguments);
    std::string choose_program(std::string_view core);
    uint64_t register_of(unsigned core, unsigned number);
    void print(std::string_view text);

    // server_threads.cpp
    unsigned process_of(unsigned core) const;
    bool is_attached(unsigned core) const;
    std::string thread_id(unsigned core) const;
    static Threads read_threads(Arguments& arguments);
    std::vector<unsigned> cores_of(const Threads& threads) const;
    unsigned read_core(Arguments& arguments) const;
    std::string thread_list();
    std::string thread_ids() const;
    Reply select_thread(Arguments arguments);
    Reply extend();
    Reply attach(Arguments arguments);
    Reply detach(Arguments arguments);

    // server_running.cpp
    Reply insert_point(Arguments arguments, bool inserts);
    Reply insert_watchpoint(Watchpoint watchpoint, bool inserts);
    Reply resume_each(Arguments arguments);
    Reply resume_chosen(Request::Kind direction, bool steps);
    Reply resume(Request::Kind direction, const std::vector<unsigned>& cores,
                 std::optional<unsigned> stepper);
    std::optional<unsigned> core_to_name(const Stop& stop);
    std::string stop_reply(const Stop& stop, unsigned core);
    std::string last_stop_reply(unsigned core);

    const Roster& roster_;
    Debuggee& debuggee_;
    Send send_;

    bool is_extended_ = false;
    bool is_multiprocess_ = false;
    std::set<unsigned> attached_{1};
    unsigned only_program_ = 0;  ///< Whose breakpoints a client has that is not in extended mode.
    unsigned selected_;
    Threads to_resume_;
    std::optional<unsigned> to_step_;  ///< Given by the attach script, where GDB names none.
    std::string threads_being_read_;

    std::multiset<std::pair<unsigned, Address>> breakpoints_;  ///< By process.
    std::vector<Watchpoint> watchpoints_;

    /// GDB lifts its watchpoints for one step after each hit. They go back to the same cores.
    std::vector<Watchpoint> just_lifted_;
    std::vector<Watchpoint> lifted_for_step_;

    std::optional<Request> request_;
    std::optional<Request> under_way_;
    std::vector<unsigned> resumed_;
    bool has_resumed_ = false;
    bool is_interrupted_ = false;

    Stop last_stop_{.reason = Stop::Reason::kStep};
    unsigned stopped_core_;

    /// Hits that are yet to be told: a reply names one watchpoint, and a thread that was resumed.
    Stop withheld_;
    Request::Kind withheld_direction_ = Request::Kind::kForwards;
};

}  // namespace maia::gdb
