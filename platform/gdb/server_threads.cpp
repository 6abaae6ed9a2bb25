// Processes and threads. Both count from 1, and a thread's number is the same in any process.

#include <fmt/format.h>

#include <algorithm>

#include "platform/gdb/server.hpp"

namespace maia::gdb {

namespace {

/// -1 stands for all, and 0 for any.
std::optional<uint64_t> read_id(Arguments& arguments) {
    const uint64_t number = arguments.skip("-1") ? 0 : arguments.number();
    return number != 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

unsigned Server::process_of(unsigned core) const {
    return is_extended_ ? roster_.cores[core].program + 1 : 1;
}

bool Server::is_attached(unsigned core) const {
    return attached_.contains(process_of(core));
}

std::string Server::thread_id(unsigned core) const {
    return is_multiprocess_ ? fmt::format("p{:x}.{:x}", process_of(core), core + 1)
                            : fmt::format("{:x}", core + 1);
}

Server::Threads Server::read_threads(Arguments& arguments) {
    if (!arguments.skip("p")) {
        return {.thread = read_id(arguments)};
    }
    const std::optional<uint64_t> process = read_id(arguments);
    return {process, arguments.skip(".") ? read_id(arguments) : std::nullopt};
}

std::vector<unsigned> Server::cores_of(const Threads& threads) const {
    std::vector<unsigned> cores;
    for (unsigned core = 0; core < roster_.cores.size(); ++core) {
        if (is_attached(core) && threads.process.value_or(process_of(core)) == process_of(core) &&
            threads.thread.value_or(core + 1) == core + 1) {
            cores.push_back(core);
        }
    }
    return cores;
}

/// Of several, the one that is selected, or else the first.
unsigned Server::read_core(Arguments& arguments) const {
    const std::vector<unsigned> cores = cores_of(read_threads(arguments));
    if (cores.empty()) {
        throw Malformed{};
    }
    return std::ranges::binary_search(cores, selected_) ? selected_ : cores.front();
}

std::string Server::thread_list() {
    const std::string activities = debuggee_.answer({Question::Kind::kActivities});
    std::string xml = "<threads>";
    for (const unsigned core : cores_of({})) {
        xml += fmt::format(R"(<thread id="{}" name="{}">{}</thread>)", thread_id(core),
                           roster_.cores[core].name,
                           activity_text(static_cast<Activity>(activities.at(core))));
    }
    return xml + "</threads>";
}

std::string Server::thread_ids() const {
    std::string ids;
    for (const unsigned core : cores_of({})) {
        ids += (ids.empty() ? "m" : ",") + thread_id(core);
    }
    return ids.empty() ? "l" : ids;
}

Server::Reply Server::select_thread(Arguments arguments) {
    if (arguments.skip("c")) {
        to_resume_ = read_threads(arguments);
    } else {
        arguments.expect("g");
        selected_ = read_core(arguments);
    }
    return "OK";
}

/// The client starts with no process. GDB 13 would miss the first stop in one that it has not
/// attached to itself, if another is selected.
Server::Reply Server::extend() {
    attached_.clear();
    is_extended_ = true;
    return "OK";
}

Server::Reply Server::attach(Arguments arguments) {
    const uint64_t process = arguments.number();
    if (!is_extended_ || process - 1 >= roster_.programs.size()) {
        throw Malformed{};
    }
    attached_.insert(process);
    selected_ = roster_.first_core_of(process - 1);
    return stop_reply({.reason = Stop::Reason::kStep}, selected_);
}

/// The run goes on once the client has left every process.
Server::Reply Server::detach(Arguments arguments) {
    if (arguments.skip(";") && is_extended_) {
        attached_.erase(arguments.number());
    } else {
        attached_.clear();
    }
    if (attached_.empty()) {
        request_ = {Request::Kind::kDetach};
    }
    return "OK";
}

}  // namespace maia::gdb
