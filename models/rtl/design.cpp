#include "models/rtl/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cctype>
#include <fstream>
#include <map>
#include <sstream>

namespace maia {

namespace {

constexpr unsigned kWidestData = 512;

void* instance_of(const RtlTable& table, const std::string& name, RtlWriter print) {
    void* instance = table.create(name.c_str(), print);
    if (instance == nullptr) {
        throw BindError("Verilator cannot make the design; it must be built without --threads");
    }
    return instance;
}

std::span<const RtlPort> up_to_the_nameless(const RtlPort* ports) {
    size_t count = 0;
    while (ports[count].name != nullptr) {
        ++count;
    }
    return {ports, count};
}

const char* word_for(Flow flow) {
    return flow == Flow::kInput ? "input" : "output";
}

Flow flow_of(const RtlPort& port) {
    return port.is_input ? Flow::kInput : Flow::kOutput;
}

std::string first_few(std::span<const std::string_view> names) {
    constexpr size_t kMostNamed = 12;
    return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), kMostNamed)), ", "),
                       names.size() > kMostNamed ? ", ..." : "");
}

/// Tells one build of a library from another.
uint32_t checksum_of(const std::filesystem::path& library) {
    static std::map<std::filesystem::path, uint32_t> known;
    const auto [entry, is_new] = known.try_emplace(library);
    if (is_new) {
        std::ostringstream contents;
        contents << std::ifstream(library, std::ios::binary).rdbuf();
        boost::crc_32_type crc;
        crc.process_bytes(contents.view().data(), contents.view().size());
        entry->second = crc.checksum();
    }
    return entry->second;
}

}  // namespace

bool same_but_for_case(std::string_view a, std::string_view b) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return std::ranges::equal(a, b, {}, lower, lower);
}

Design::Design(const RtlTable& table, const std::string& name, RtlWriter print)
    : table_(table),
      instance_(instance_of(table, name, print)),
      ports_(up_to_the_nameless(table.ports(instance_))),
      bound_(ports_.size()) {}

Design::~Design() {
    table_.destroy(instance_);
}

bool Design::is_free_input(std::string_view name) const {
    const RtlPort* port = find(name);
    return port != nullptr && port->is_input && !bound_[port - ports_.data()];
}

Pin Design::bind(std::string_view name, Flow flow, Widths widths, std::string_view role) {
    const RtlPort* port = find(name);
    if (port == nullptr) {
        const std::vector<std::string_view> others = unbound(flow);
        throw BindError(
            fmt::format("the design has no port '{}' for {}{}", name, role,
                        others.empty() ? ""
                                       : fmt::format("\n  note: its {}s that are still free are {}",
                                                     word_for(flow), first_few(others))));
    }
    if (flow_of(*port) != flow) {
        throw BindError(fmt::format("port '{}' is an {}, but {} must be an {}", port->name,
                                    word_for(flow_of(*port)), role, word_for(flow)));
    }
    const auto [low, high] = std::minmax(port->low_bit, port->high_bit);
    const unsigned width = high - low + 1;
    if (width < widths.least || width > widths.most) {
        throw BindError(fmt::format(
            "port '{}' has a width of {}, but {} needs {}{}", port->name, width, role, widths.least,
            widths.least == widths.most ? "" : fmt::format(" to {}", widths.most)));
    }
    const size_t index = port - ports_.data();
    if (bound_[index] && flow == Flow::kInput) {
        throw BindError(fmt::format("input '{}' is driven already, and so cannot be {} as well",
                                    port->name, role));
    }
    bound_[index] = true;
    return {port->name, port->value, width, low};
}

void Design::check_all_inputs_bound() const {
    if (const std::vector<std::string_view> loose = unbound(Flow::kInput); !loose.empty()) {
        throw BindError(fmt::format(
            "nothing drives the design's input{} {}\n  note: give each a value under 'tie', or "
            "name it as a signal under a bus's 'rename'",
            loose.size() == 1 ? "" : "s", first_few(loose)));
    }
}

void Design::trace(WaveSink& sink) {
    waves_ = std::make_unique<VcdReader>(sink);
    table_.trace(
        instance_,
        [](void* reader, const char* text, size_t size) {
            static_cast<VcdReader*>(reader)->read({text, size});
        },
        waves_.get());
}

void Design::dump(Time time) {
    waves_->time = time;
    table_.dump(instance_);
}

void Design::declare_state(State& state, const std::filesystem::path& library) {
    if (table_.save == nullptr) {
        state.cannot_be_saved("its RTL was built without SAVABLE");
        return;
    }
    uint32_t build = checksum_of(library);
    state.field("build", build);
    if (build != checksum_of(library)) {
        state.cannot_be_saved("its RTL has been built again, and differs from the one that ran");
        return;
    }
    std::string held;
    table_.save(
        instance_,
        [](void* bytes, const char* text, size_t size) {
            static_cast<std::string*>(bytes)->append(text, size);
        },
        &held);
    std::string wanted = held;
    state.field("signals", wanted);
    if (wanted != held) {
        table_.restore(instance_, wanted.data(), wanted.size());
    }
    state.field("absent_signals", stand_ins_);
}

const RtlPort* Design::find(std::string_view name) const {
    const RtlPort* likeliest = nullptr;
    for (const RtlPort& port : ports_) {
        if (port.name == name) {
            return &port;
        }
        if (same_but_for_case(port.name, name)) {
            likeliest = &port;
        }
    }
    return likeliest;
}

std::vector<std::string_view> Design::unbound(Flow flow) const {
    std::vector<std::string_view> names;
    for (size_t index = 0; index < ports_.size(); ++index) {
        if (!bound_[index] && flow_of(ports_[index]) == flow) {
            names.emplace_back(ports_[index].name);
        }
    }
    std::ranges::sort(names);
    return names;
}

bool BusBinder::has(const std::string& signal, Flow flow) const {
    return ports_.renames.contains(signal) || design_.has(port_of(signal, flow));
}

Pin BusBinder::required(const std::string& signal, Flow flow, Widths widths) {
    signals_.insert(signal);
    return design_.bind(port_of(signal, flow), flow, widths,
                        fmt::format("{}'s {}", protocol_, signal));
}

Pin BusBinder::optional(const std::string& signal, Flow flow, Widths widths, uint64_t value) {
    signals_.insert(signal);
    const Pin pin = has(signal, flow) ? required(signal, flow, widths) : design_.stand_in(value);
    if (flow == Flow::kInput) {
        pin.set(value);
    }
    return pin;
}

Pin BusBinder::data(const std::string& signal, Flow flow) {
    const Pin pin = required(signal, flow, {8, kWidestData});
    if (!std::has_single_bit(pin.width())) {
        throw BindError(fmt::format("port '{}' has a width of {}, but data needs a power of two",
                                    pin.name(), pin.width()));
    }
    return pin;
}

Pin BusBinder::strobes(const std::string& signal, Flow flow, const Pin& data) {
    const unsigned lanes = data.bytes().size();
    return optional(signal, flow, {lanes, lanes}, low_bits(lanes));
}

void BusBinder::finish() const {
    for (const auto& [signal, port] : ports_.renames) {
        if (!signals_.contains(signal)) {
            throw BindError(fmt::format("this {} bus has no signal '{}' to rename; it has {}",
                                        protocol_, signal, fmt::join(signals_, ", ")));
        }
    }
}

std::string BusBinder::port_of(const std::string& signal, Flow flow) const {
    if (const auto renamed = ports_.renames.find(signal); renamed != ports_.renames.end()) {
        return renamed->second;
    }
    for (const char* joint : {"", "_"}) {
        for (const char* suffix : {"", flow == Flow::kInput ? "_i" : "_o"}) {
            if (std::string name = ports_.prefix + joint + signal + suffix; design_.has(name)) {
                return name;
            }
        }
    }
    return ports_.prefix + signal;
}

}  // namespace maia
