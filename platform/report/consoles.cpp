#include "platform/report/consoles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "platform/config/files.hpp"
#include "platform/config/names.hpp"

namespace maia {

namespace {

using Kind = Consoles::Console::Kind;

Place option() {
    return Place("--console");
}

struct Destination {
    Kind kind = Kind::kStandardOutput;
    std::filesystem::path path;
};

Destination parse_destination(const std::string& text) {
    if (text == "stdio") {
        return {Kind::kStandardStreams};
    }
    if (text == "pty") {
        return {Kind::kPseudoTerminal};
    }
    return {Kind::kFile, OutputFile(text, option()).target()};
}

/// A later choice for a core replaces an earlier one.
std::map<Unit, Destination> parse_choices(const PlatformConfig& config,
                                          std::span<const std::string> choices,
                                          std::optional<Unit> bare_core) {
    std::map<Unit, Destination> chosen;
    for (const std::string& choice : choices) {
        const size_t equals = choice.find('=');
        if (equals == std::string::npos || equals + 1 == choice.size()) {
            option().fail("expected CORE=stdio, CORE=pty or CORE=FILE, not " + quote(choice));
        }
        const std::string pattern = choice.substr(0, equals);
        const std::vector<Unit> cores = cores_matching(config, pattern, option());
        if (bare_core && !name_matches(pattern, core_name(*bare_core))) {
            option().fail(fmt::format("{} stays in reset: only {} runs", quote(pattern),
                                      core_name(*bare_core)));
        }
        const Destination destination = parse_destination(choice.substr(equals + 1));
        for (const Unit core : cores) {
            chosen[core] = destination;
        }
    }
    return chosen;
}

std::unique_ptr<ConsolePort> open_port(const Consoles::Console& console, bool append) {
    switch (console.kind) {
        case Kind::kPseudoTerminal: return ConsolePort::pseudo_terminal(option());
        case Kind::kFile: return ConsolePort::file(console.path, append, option());
        default: return ConsolePort::standard_streams(console.kind == Kind::kStandardStreams);
    }
}

}  // namespace

Consoles::Consoles(const PlatformConfig& config, std::span<const std::string> choices,
                   std::optional<Unit> bare_core, bool has_standard_output) {
    const std::map<Unit, Destination> chosen = parse_choices(config, choices, bare_core);
    const bool stdio_is_taken = std::ranges::any_of(
        chosen, [](const auto& entry) { return entry.second.kind == Kind::kStandardStreams; });
    for (const Unit core : bare_core ? std::vector{*bare_core} : all_cores(config)) {
        if (const auto found = chosen.find(core); found != chosen.end()) {
            assign(core, found->second.kind, found->second.path);
        } else if (has_standard_output && !stdio_is_taken) {
            assign(core, Kind::kStandardOutput, {});
        }
    }
    // Files come last, so that none has been emptied if the host has too few pseudo-terminals.
    std::ranges::stable_sort(consoles_, {}, &Console::kind);
}

void Consoles::open(bool append) {
    for (Console& console : consoles_) {
        console.port = open_port(console, append);
        for (const Unit core : console.cores) {
            by_core_[core] = &console;
        }
        if (console.kind == Kind::kPseudoTerminal) {
            fmt::print(stderr, "note: the console of {} is {}\n", core_name(console.cores.front()),
                       console.port->name());
        }
    }
    bytes_.emplace([this](const ConsoleOutput& output) {
        const auto found = by_core_.find(output.core);
        if (found != by_core_.end() && found->second->cores.size() == 1) {
            found->second->port->write(output.text);
        }
    });
    lines_.emplace([this](const ConsoleLine& line) {
        const auto found = by_core_.find(line.core);
        if (found != by_core_.end() && found->second->cores.size() > 1) {
            found->second->port->write(with_prefix(line));
        }
    });
}

void Consoles::flush() {
    for (const Console& console : consoles_) {
        console.port->flush();
    }
}

bool Consoles::is_mid_line() const {
    return std::ranges::any_of(consoles_, [](const Console& console) {
        return (console.kind == Kind::kStandardOutput || console.kind == Kind::kStandardStreams) &&
               console.port->is_mid_line();
    });
}

void Consoles::check_written() const {
    for (const Console& console : consoles_) {
        if (const int error = console.port->write_error(); error != 0) {
            Place("maia-vp").fail(
                fmt::format("cannot write {}: {}", console.port->name(), std::strerror(error)));
        }
    }
}

void Consoles::assign(Unit core, Kind kind, const std::filesystem::path& path) {
    const auto shared = std::ranges::find_if(consoles_, [&](const Console& console) {
        return kind != Kind::kPseudoTerminal && console.kind == kind && console.path == path;
    });
    Console& console =
        shared != consoles_.end() ? *shared : consoles_.emplace_back(Console{kind, path});
    console.cores.push_back(core);
}

}  // namespace maia
