// The table of packets, and those that read and write.

#include "platform/gdb/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "platform/config/place.hpp"
#include "platform/gdb/registers.hpp"

namespace maia::gdb {

namespace {

/// The most bytes that one reply carries, at two digits or an escape each.
constexpr uint64_t kLargestTransfer = kLargestPacket / 2 - 1;

std::string reply_to(Debuggee::Change change) {
    switch (change) {
        case Debuggee::Change::kDone: return "OK";
        case Debuggee::Change::kInThePast: return "E.the past cannot be changed";
        default: return "E0e";
    }
}

uint64_t word_from(std::string_view bytes) {
    uint64_t value = 0;
    if (bytes.size() != sizeof value) {
        throw Malformed{};
    }
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

}  // namespace

Server::Server(const Roster& roster, Debuggee& debuggee, Send send)
    : roster_(roster),
      debuggee_(debuggee),
      send_(std::move(send)),
      selected_(roster.first_core_of(0)),
      stopped_core_(selected_) {}

std::optional<Request> Server::handle(std::string_view packet) {
    Reply reply;
    try {
        reply = dispatch(packet);
    } catch (const Malformed&) {
        reply = "E16";
    }
    if (reply) {
        send_(*reply);
    }
    return std::exchange(request_, std::nullopt);
}

/// An empty reply says that we do not know the packet.
Server::Reply Server::dispatch(std::string_view packet) {
    using enum Request::Kind;
    Arguments arguments(packet);
    const auto kill = [&](Reply reply) {
        request_ = {kKill};
        return reply;
    };
    // A name that ends in ! is a whole packet. Any other starts one.
    const std::pair<std::string_view, std::function<Reply()>> table[]{
        {"!!", [&] { return extend(); }},
        {"?!", [&] { return attached_.empty() ? "W00" : last_stop_reply(stopped_core_); }},
        {"bc!", [&] { return resume_chosen(kBackwards, false); }},
        {"bs!", [&] { return resume_chosen(kBackwards, true); }},
        {"c!", [&] { return resume_chosen(kForwards, false); }},
        {"C", [&] { return resume_chosen(kForwards, false); }},
        {"D", [&] { return detach(arguments); }},
        {"g!", [&] { return read_registers(); }},
        {"H", [&] { return select_thread(arguments); }},
        {"k!", [&] { return kill("X09"); }},
        {"m", [&] { return read_memory(arguments); }},
        {"M", [&] { return write_memory(arguments, false); }},
        {"p", [&] { return read_register(arguments); }},
        {"P", [&] { return write_register(arguments); }},
        {"qAttached", [&] { return "1"; }},
        {"qC!", [&] { return "QC" + thread_id(selected_); }},
        {"qfThreadInfo!", [&] { return thread_ids(); }},
        {"qRcmd,", [&] { return monitor(arguments); }},
        {"qsThreadInfo!", [&] { return "l"; }},
        {"qSupported", [&] { return negotiate(arguments); }},
        {"qThreadStopInfo", [&] { return last_stop_reply(read_core(arguments)); }},
        {"qXfer:", [&] { return transfer(arguments); }},
        {"QStartNoAckMode!", [&] { return "OK"; }},
        {"s!", [&] { return resume_chosen(kForwards, true); }},
        {"S", [&] { return resume_chosen(kForwards, true); }},
        {"T", [&] { return cores_of(read_threads(arguments)).empty() ? "E03" : "OK"; }},
        {"vAttach;", [&] { return attach(arguments); }},
        {"vCont?!", [&] { return "vCont;c;C;s;S"; }},
        {"vCont;", [&] { return resume_each(arguments); }},
        {"vKill;", [&] { return kill("OK"); }},
        {"X", [&] { return write_memory(arguments, true); }},
        {"z", [&] { return insert_point(arguments, false); }},
        {"Z", [&] { return insert_point(arguments, true); }},
    };
    for (const auto& [name, handler] : table) {
        if (name.ends_with('!') ? packet == name.substr(0, name.size() - 1)
                                : arguments.skip(name)) {
            return handler();
        }
    }
    return "";
}

Server::Reply Server::negotiate(Arguments arguments) {
    is_multiprocess_ = arguments.rest().find("multiprocess+") != std::string_view::npos;
    return fmt::format(
        "PacketSize={:x};QStartNoAckMode+;qXfer:features:read+;qXfer:threads:read+;swbreak+;"
        "vContSupported+;ReverseContinue+;ReverseStep+{}",
        kLargestPacket, is_multiprocess_ ? ";multiprocess+" : "");
}

Server::Reply Server::transfer(Arguments arguments) {
    const bool is_threads = arguments.skip("threads:read::");
    if (!is_threads && !arguments.skip("features:read:target.xml:")) {
        return "";
    }
    const uint64_t offset = arguments.number();
    const uint64_t size = std::min(arguments.number_after(","), kLargestTransfer);
    if (is_threads && offset == 0) {
        threads_being_read_ = thread_list();
    }
    std::string text = is_threads ? threads_being_read_ : target_description();
    text.erase(0, offset);
    return (text.size() > size ? "m" : "l") + text.substr(0, size);
}

/// The integer registers and the program counter. Clients ask for the rest one by one.
Server::Reply Server::read_registers() {
    return to_hex(debuggee_.answer({Question::Kind::kRegisters, selected_, 0, kPcRegister + 1}));
}

Server::Reply Server::read_register(Arguments arguments) {
    const uint64_t number = arguments.number();
    if (number >= register_count()) {
        throw Malformed{};
    }
    return to_hex(debuggee_.answer({Question::Kind::kRegisters, selected_, number, 1}));
}

Server::Reply Server::write_register(Arguments arguments) {
    const uint64_t number = arguments.number();
    arguments.expect("=");
    if (number >= register_count()) {
        throw Malformed{};
    }
    const uint64_t value = word_from(from_hex(arguments.rest()));
    // Writing what is there already must cost no history.
    return value == register_of(selected_, number)
               ? "OK"
               : reply_to(debuggee_.set_register(selected_, number, value));
}

uint64_t Server::register_of(unsigned core, unsigned number) {
    return word_from(debuggee_.answer({Question::Kind::kRegisters, core, number, 1}));
}

Server::Reply Server::read_memory(Arguments arguments) {
    const Address address = arguments.number();
    const uint64_t size = std::min(arguments.number_after(","), kLargestTransfer);
    const std::string bytes = debuggee_.answer({Question::Kind::kMemory, selected_, address, size});
    return bytes.empty() ? "E0e" : to_hex(bytes);
}

Server::Reply Server::write_memory(Arguments arguments, bool is_binary) {
    const Address address = arguments.number();
    const uint64_t size = arguments.number_after(",");
    arguments.expect(":");
    const std::string bytes =
        is_binary ? std::string(arguments.rest()) : from_hex(arguments.rest());
    if (bytes.size() != size) {
        throw Malformed{};
    }
    return bytes == debuggee_.answer({Question::Kind::kMemory, selected_, address, size})
               ? "OK"
               : reply_to(debuggee_.set_memory(selected_, address, bytes));
}

Server::Reply Server::monitor(Arguments arguments) {
    const std::string command = from_hex(arguments.rest());
    if (command == "step-this-thread") {
        to_step_ = selected_;
        return "OK";
    }
    Arguments words(trim(command));
    print(words.skip("program") && (words.empty() || words.skip(" "))
              ? choose_program(trim(words.rest()))
              : debuggee_.answer({.kind = Question::Kind::kMonitor, .text = command}));
    return "OK";
}

std::string Server::choose_program(std::string_view core) {
    if (is_extended_) {
        return "each inferior has its own breakpoints already: see 'info inferiors'\n";
    }
    if (!core.empty()) {
        const auto member = std::ranges::find(roster_.cores, core, &Roster::Member::name);
        if (member == roster_.cores.end()) {
            return fmt::format("error: there is no core {}\n", quote(core));
        }
        only_program_ = member->program;
    }
    return fmt::format("breakpoints are for the program of {}, which {} cores run\n",
                       roster_.cores[roster_.first_core_of(only_program_)].name,
                       std::ranges::count(roster_.cores, only_program_, &Roster::Member::program));
}

void Server::print(std::string_view text) {
    constexpr size_t kLongestOutput = 1024;
    for (size_t at = 0; at < text.size(); at += kLongestOutput) {
        send_("O" + to_hex(text.substr(at, kLongestOutput)));
    }
}

}  // namespace maia::gdb
