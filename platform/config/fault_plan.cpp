#include "platform/config/fault_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "platform/config/quantity.hpp"
#include "platform/config/yaml.hpp"

namespace maia {

namespace {

using FaultKind = Injection::Kind;

constexpr uint64_t kMostCount = 1'000'000;
constexpr uint64_t kMostCelsius = 200;
constexpr Time kLongestFaultTime = 1'000'000s;

struct KindSyntax {
    FaultKind kind;
    std::string_view name;
    std::array<std::string_view, 2> keys;
    bool needs_first_key = false;
};

constexpr std::array<KindSyntax, 16> kKindSyntax{{
    {FaultKind::kBitError, "bit_error", {"offset", "count"}},
    {FaultKind::kBadLane, "bad_lane", {"index"}},
    {FaultKind::kFailedTraining, "failed_training", {"count"}},
    {FaultKind::kOverheating, "overheating", {"celsius", "duration"}, true},
    {FaultKind::kDeadTile, "dead_tile", {"fused"}},
    {FaultKind::kHungEngine, "hung_engine", {"count"}},
    {FaultKind::kLinkDown, "link_down", {"index", "duration"}},
    {FaultKind::kPacketLoss, "packet_loss", {"rate", "duration"}, true},
    {FaultKind::kPacketCorruption, "packet_corruption", {"rate", "duration"}, true},
    {FaultKind::kPacketReordering, "packet_reordering", {"rate", "duration"}, true},
    {FaultKind::kHungCore, "hung_core", {}},
    {FaultKind::kPcieLinkLoss, "pcie_link_loss", {"duration"}},
    {FaultKind::kFailedRead, "failed_read", {"count"}},
    {FaultKind::kLostInterrupt, "lost_interrupt", {"index", "count"}},
    {FaultKind::kSpuriousInterrupt, "spurious_interrupt", {"index"}, true},
    {FaultKind::kCorruptCompletion, "corrupt_completion", {"offset", "count"}},
}};

constexpr std::array<std::string_view, 3> kTriggerKeys{"at", "on_symbol", "on_access"};

const KindSyntax& read_kind(const YamlNode& node) {
    const std::string& name = node.text("a kind of fault");
    const auto* found = std::ranges::find(kKindSyntax, name, &KindSyntax::name);
    if (found == kKindSyntax.end()) {
        std::vector<std::string_view> names(kKindSyntax.size());
        std::ranges::transform(kKindSyntax, names.begin(), &KindSyntax::name);
        node.fail(
            fmt::format("unknown kind of fault {}{}", quote(name), suggest_or_list(name, names)));
    }
    return *found;
}

FaultPlan::Name read_name(const YamlNode& node, std::string_view what) {
    return {std::string(trim(node.text(what))), node.place()};
}

Time read_fault_time(const YamlNode& node) {
    const Time time = parse_time(node.text("a time"), node.place());
    if (time > kLongestFaultTime) {
        node.fail(fmt::format("the time must be at most {}", format_time(kLongestFaultTime)));
    }
    return time;
}

uint64_t read_offset(const YamlNode& node) {
    return parse_quantity(node.text("an offset"), Quantity::kSize, node.place());
}

uint64_t read_after(const YamlNode& trigger) {
    const YamlNode* after = trigger.find("after");
    return after != nullptr ? after->number("after", 1, UINT64_MAX) : 1;
}

void check_keys_apply(const YamlNode& entry, const KindSyntax& syntax) {
    for (const auto& [key, value] : entry.entries("a fault")) {
        const auto takes_it = [&name = key.text()](const KindSyntax& each) {
            return std::ranges::count(each.keys, name) != 0;
        };
        if (!takes_it(syntax) && std::ranges::any_of(kKindSyntax, takes_it)) {
            const auto own = std::span(syntax.keys).first(syntax.keys[1].empty() ? 1 : 2);
            const std::string keys = fmt::format("{}", fmt::join(own, " and "));
            key.fail(fmt::format("{} does not apply to {}, which takes {}", quote(key.text()),
                                 syntax.name, keys.empty() ? "no such key" : keys));
        }
    }
    if (syntax.needs_first_key) {
        entry.require(syntax.name, syntax.keys[0]);
    }
}

Injection read_injection(const YamlNode& entry) {
    const KindSyntax& syntax = read_kind(entry.require("a fault", "kind"));
    check_keys_apply(entry, syntax);
    Injection fault{.kind = syntax.kind};
    if (const YamlNode* offset = entry.find("offset")) {
        fault.offset = read_offset(*offset);
    }
    if (const YamlNode* index = entry.find("index")) {
        fault.index = index->number("index", 0, kMostCount);
    }
    if (const YamlNode* count = entry.find("count")) {
        fault.count = count->number("count", 1, kMostCount);
    }
    if (const YamlNode* celsius = entry.find("celsius")) {
        fault.celsius = static_cast<int>(celsius->number("celsius", 0, kMostCelsius));
    }
    if (const YamlNode* rate = entry.find("rate")) {
        fault.rate = parse_share(rate->text("a rate"), "rate", rate->place());
    }
    if (const YamlNode* duration = entry.find("duration")) {
        fault.duration = read_fault_time(*duration);
        if (fault.duration == Time{}) {
            duration->fail("duration must be more than 0; without one, the fault lasts for ever");
        }
    }
    if (const YamlNode* fused = entry.find("fused")) {
        fault.fused = parse_flag(fused->text("true or false"), fused->place());
    }
    return fault;
}

FaultPlan::OnSymbol read_symbol_trigger(const YamlNode& node) {
    node.allow_keys("on_symbol", {"core", "name", "after"});
    return {read_name(node.require("on_symbol", "core"), "a core's path"),
            read_name(node.require("on_symbol", "name"), "a symbol"), read_after(node)};
}

FaultPlan::OnAccess read_access_trigger(const YamlNode& node) {
    node.allow_keys("on_access", {"to", "register", "offset", "only", "after"});
    FaultPlan::OnAccess trigger{
        .blocks = read_name(node.require("on_access", "to"), "a block's path"),
        .after = read_after(node)};
    if (const YamlNode* name = node.find("register")) {
        trigger.register_name = read_name(*name, "a register's name");
    }
    if (const YamlNode* offset = node.find("offset")) {
        if (trigger.register_name) {
            offset->fail("give a register or an offset, not both");
        }
        trigger.offset = read_offset(*offset);
    }
    if (const YamlNode* only = node.find("only")) {
        const std::string& word = only->text("reads or writes");
        if (word != "reads" && word != "writes") {
            only->fail_expecting("reads or writes");
        }
        trigger.only = word == "reads" ? Direction::kRead : Direction::kWrite;
    }
    return trigger;
}

/// A global address stands for both the memory and the offset.
void read_victim_at(const YamlNode& address_node, const YamlNode& entry, FaultPlan& plan) {
    if (plan.fault.kind != FaultKind::kBitError || plan.fault.offset ||
        entry.find("in") != nullptr) {
        address_node.fail("an address is only for a bit_error, in place of 'in' and 'offset'");
    }
    const Address address = address_node.number("an address", 0, UINT64_MAX);
    const Unit unit = maia_unit_at(address);
    const Address sram = maia_unit_base(unit) + MAIA_SRAM_OFFSET;
    const bool is_hbm = address % MAIA_XPU_SIZE >= MAIA_HBM_OFFSET;
    if (!maia_is_xpu_address(address) ||
        !(is_hbm || Range::at(sram, MAIA_SRAM_LIMIT).contains(address))) {
        address_node.fail(fmt::format("{:#x} is in no XPU's HBM or SRAM", address));
    }
    const bool is_boot_sram = unit == maia_device_unit(maia_unit_xpu(unit));
    plan.victims = {unit_name(unit) + (is_hbm         ? ""
                                       : is_boot_sram ? ".boot_sram"
                                                      : ".sram"),
                    address_node.place()};
    plan.fault.offset = address - (is_hbm ? area_around(address).first : sram);
}

FaultPlan read_fault_plan(const YamlNode& entry) {
    entry.allow_keys("a fault",
                     {"kind", "in", "at", "on_symbol", "on_access", "delay", "offset", "index",
                      "count", "celsius", "rate", "duration", "fused", "address"});
    FaultPlan plan{.place = entry.place(), .fault = read_injection(entry)};
    if (const YamlNode* address = entry.find("address")) {
        read_victim_at(*address, entry, plan);
    } else {
        plan.victims = read_name(entry.require("a fault", "in"), "a block's path");
    }
    const auto triggers = std::ranges::count_if(
        kTriggerKeys, [&](std::string_view key) { return entry.find(key) != nullptr; });
    if (triggers > 1) {
        entry.fail("a fault has one trigger at most: " + one_of(kTriggerKeys));
    }
    if (const YamlNode* time = entry.find("at")) {
        plan.trigger = FaultPlan::AtTime{read_fault_time(*time)};
    } else if (const YamlNode* symbol = entry.find("on_symbol")) {
        plan.trigger = read_symbol_trigger(*symbol);
    } else if (const YamlNode* access = entry.find("on_access")) {
        plan.trigger = read_access_trigger(*access);
    }
    if (const YamlNode* delay = entry.find("delay")) {
        plan.delay = read_fault_time(*delay);
    }
    if (plan.fault.fused && (triggers != 0 || plan.delay != Time{})) {
        entry.find("fused")->fail(
            "fuses are blown before power-on, so they take no trigger or delay");
    }
    return plan;
}

}  // namespace

std::string_view name_of(Injection::Kind kind) {
    return std::ranges::find(kKindSyntax, kind, &KindSyntax::kind)->name;
}

std::vector<FaultPlan> read_fault_plans(const YamlNode& list) {
    const auto entries = list.items("the faults to inject");
    if (entries.size() > kMaxFaultPlans) {
        list.fail(fmt::format("at most {} faults may be listed", kMaxFaultPlans));
    }
    std::vector<FaultPlan> plans;
    for (const YamlNode* entry : entries) {
        plans.push_back(read_fault_plan(*entry));
    }
    return plans;
}

FaultPlan read_fault_words(std::string_view words, const Place& place) {
    std::string text;
    std::istringstream stream{std::string(words)};
    for (std::string word; std::getline(stream, word, '\0');) {
        const size_t equals = word.find('=');
        if (equals == 0 || equals == word.npos || word.find_first_of("\r\n") != word.npos) {
            place.fail(fmt::format("{} is not KEY=VALUE", quote(word)));
        }
        text += word.replace(equals, 1, ": ") + '\n';
    }
    FaultPlan plan = read_fault_plan(YamlDocument(text, place).root());
    if (plan.fault.fused) {
        place.fail("fuses are blown before power-on; put this fault in the configuration");
    }
    return plan;
}

}  // namespace maia
