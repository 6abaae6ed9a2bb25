#include "platform/config/plugin_ports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "platform/config/quantity.hpp"

namespace maia {

namespace {

constexpr uint64_t kSlowestClock = 1'000;
constexpr uint64_t kFastestClock = 100'000'000'000;
constexpr uint64_t kMostResetCycles = 1'000'000;
constexpr uint64_t kFewestTimeoutCycles = 1000;  // More than our own stalls take.
constexpr uint64_t kMostTimeoutCycles = 1'000'000'000;

/// In the order of Protocol.
constexpr std::array<std::string_view, 5> kProtocolNames{"apb4", "axi4-lite", "axi4", "stream-in",
                                                         "stream-out"};

std::string in_lower_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
}

size_t read_choice(const YamlNode& node, std::string_view what,
                   std::span<const std::string_view> choices) {
    const std::string word = in_lower_case(node.text(what));
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end()) {
        node.fail(fmt::format("{} is not {}{}", quote(node.text()), what,
                              suggest_or_list(word, choices)));
    }
    return found - choices.begin();
}

BusPorts read_bus_ports(const YamlNode& bus) {
    const YamlNode* prefix = bus.find("prefix");
    const YamlNode* socket = bus.find("socket");
    const YamlNode* renames = bus.find("rename");
    if (socket != nullptr && (prefix != nullptr || renames != nullptr)) {
        socket->fail("'socket' is for a TLM model, and 'prefix' and 'rename' are for RTL");
    }
    BusPorts ports;
    if (const YamlNode* name = socket != nullptr ? socket : prefix) {
        ports.prefix = name->text("a name");
    }
    if (renames != nullptr) {
        for (const auto& [signal, port] : renames->entries("'rename'")) {
            ports.renames[in_lower_case(signal.text())] = port.text("a port's name");
        }
    }
    return ports;
}

TargetSpec read_target(const YamlNode& target) {
    target.allow_keys("a target", {"protocol", "prefix", "rename", "socket", "offset", "size"});
    TargetSpec spec{read_bus_ports(target)};
    if (target.find("socket") == nullptr || target.find("protocol") != nullptr) {
        spec.protocol = static_cast<Protocol>(read_choice(
            target.require("a target of RTL", "protocol"), "a protocol", kProtocolNames));
    }
    return spec;
}

MasterSpec read_master(const YamlNode& master) {
    master.allow_keys("a master", {"prefix", "rename", "socket", "windows", "user_is_context"});
    MasterSpec spec{read_bus_ports(master)};
    if (const YamlNode* flag = master.find("user_is_context")) {
        spec.user_is_context = parse_flag(flag->text("true or false"), flag->place());
    }
    return spec;
}

void read_clock_and_reset(const YamlNode& block, BlockSpec& spec) {
    if (const YamlNode* clock = block.find("clock")) {
        spec.clock = clock->text("a port's name");
    }
    if (const YamlNode* frequency = block.find("frequency")) {
        spec.frequency = {parse_quantity(frequency->text("a frequency"), Quantity::kFrequency,
                                         frequency->place())};
        if (spec.frequency.hertz < kSlowestClock || spec.frequency.hertz > kFastestClock) {
            frequency->fail("the frequency must be from 1 kHz to 100 GHz");
        }
    }
    if (const YamlNode* reset = block.find("reset")) {
        if (reset->kind() != YamlNode::Kind::kMap) {
            reset->fail_expecting("a port and its polarity, as {port: rst_n, active: low}");
        }
        constexpr std::array<std::string_view, 2> kLevels{"low", "high"};
        reset->allow_keys("'reset'", {"port", "active", "cycles"});
        spec.reset = reset->require("'reset'", "port").text("a port's name");
        spec.reset_active_low =
            read_choice(reset->require("'reset'", "active"), "a level", kLevels) == 0;
        if (const YamlNode* cycles = reset->find("cycles")) {
            spec.reset_cycles = cycles->number("the cycles of a reset", 1, kMostResetCycles);
        }
    }
}

Stress read_stress(const YamlNode& stress) {
    stress.allow_keys("'stress'", {"stalls", "errors"});
    const auto share = [&stress](std::string_view key) {
        const YamlNode* node = stress.find(key);
        return node != nullptr ? parse_share(node->text("a share"), key, node->place()) : 0;
    };
    const Stress shares{share("stalls"), share("errors")};
    if (shares.stalls > 0.99) {
        stress.find("stalls")->fail("with stalls of more than 99% nothing would move");
    }
    return shares;
}

}  // namespace

std::span<const YamlNode* const> items_under(const YamlNode& map, std::string_view key) {
    const YamlNode* list = map.find(key);
    return list != nullptr ? list->items(quote(key)) : std::span<const YamlNode* const>();
}

BlockSpec read_block_spec(const YamlNode& block, const std::filesystem::path& folder) {
    BlockSpec spec{.library = folder / block.require("a plug-in", "library").text("a file's name")};
    read_clock_and_reset(block, spec);
    if (const YamlNode* idle = block.find("idle")) {
        spec.idle = idle->text("a port's name");
    }
    for (const YamlNode* target : items_under(block, "targets")) {
        spec.targets.push_back(read_target(*target));
    }
    for (const YamlNode* master : items_under(block, "masters")) {
        spec.masters.push_back(read_master(*master));
    }
    for (const YamlNode* interrupt : items_under(block, "interrupts")) {
        interrupt->allow_keys("an interrupt", {"port", "to", "source"});
        spec.interrupts.push_back(interrupt->require("an interrupt", "port").text("a port's name"));
    }
    for (const auto& [key, pulses] :
         {std::pair("pulses_in", &spec.pulses_in), std::pair("pulses_out", &spec.pulses_out)}) {
        for (const YamlNode* stream : items_under(block, key)) {
            stream->allow_keys("a stream of pulses", {"prefix", "rename", "socket"});
            pulses->push_back(read_bus_ports(*stream));
        }
    }
    if (const YamlNode* ties = block.find("tie")) {
        for (const auto& [port, value] : ties->entries("'tie'")) {
            spec.ties[port.text()] = value.number("a tie-off", 0, UINT64_MAX);
        }
    }
    if (const YamlNode* timeout = block.find("timeout_cycles")) {
        spec.timeout_cycles =
            timeout->number("timeout_cycles", kFewestTimeoutCycles, kMostTimeoutCycles);
    }
    if (const YamlNode* stress = block.find("stress")) {
        spec.stress = read_stress(*stress);
    }
    return spec;
}

}  // namespace maia
