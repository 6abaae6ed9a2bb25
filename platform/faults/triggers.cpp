#include "platform/faults/triggers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <list>
#include <map>

#include "models/common/memory.hpp"
#include "models/common/peripheral.hpp"
#include "models/common/probe.hpp"
#include "models/cpu/core.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/faults/blocks.hpp"

namespace maia {

namespace {

class SymbolTrigger : public Trigger {
public:
    SymbolTrigger(const FaultPlan::OnSymbol& plan, const Blocks& blocks, CoreSources& sources,
                  Action action)
        : Trigger(fmt::format("{} reached {}", plan.cores.text, quote(plan.symbol.text)),
                  plan.after, std::move(action)) {
        for (Core* core : blocks.cores(plan.cores)) {
            if (const auto address = sources.symbol(core->unit(), plan.symbol.text)) {
                if (!sources.is_code(core->unit(), *address)) {
                    plan.symbol.place.fail(fmt::format("{} is not code, so no core can reach it",
                                                       quote(plan.symbol.text)));
                }
                breakpoints_[core->unit()] = {core, *address};
            }
        }
        if (breakpoints_.empty()) {
            plan.symbol.place.fail(fmt::format(
                "the firmware of {} has no symbol {}; a function that was inlined has none",
                plan.cores.text, quote(plan.symbol.text)));
        }
        for (const auto& [unit, breakpoint] : breakpoints_) {
            breakpoint.core->add_breakpoint(breakpoint.address);
        }
    }

    ~SymbolTrigger() override {
        for (const auto& [unit, breakpoint] : breakpoints_) {
            breakpoint.core->remove_breakpoint(breakpoint.address);
        }
    }

private:
    struct Breakpoint {
        Core* core;
        Address address;
    };

    std::map<Unit, Breakpoint> breakpoints_;
    Listener<BreakpointReached> listener_{[this](const BreakpointReached& event) {
        const auto found = breakpoints_.find(event.core);
        if (found != breakpoints_.end() && found->second.address == event.pc) {
            count(event.time);
        }
    }};
};

/// "COUNT" stands for every register of that array, and "COUNT[3]" for one.
std::vector<Range> register_offsets(const Target& target, const FaultPlan::Name& name) {
    const auto* block = dynamic_cast<const RegisterTarget*>(&target);
    if (block == nullptr) {
        name.place.fail(fmt::format("{} is a memory, so it takes an offset", target.name()));
    }
    std::string wanted = name.text;
    std::ranges::transform(wanted, wanted.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    const RegisterBank& bank = block->bank();
    std::vector<Range> offsets;
    std::vector<std::string_view> names;
    for (unsigned number = 0; number < bank.specs().size(); ++number) {
        const RegisterSpec& spec = bank.specs()[number];
        names.push_back(spec.name);
        for (unsigned index = 0; index < spec.count; ++index) {
            if (wanted == spec.name || wanted == bank.name_at({number, index, 0})) {
                offsets.push_back(Range::at(spec.offset + index * spec.stride, spec.size));
            }
        }
    }
    if (offsets.empty()) {
        name.place.fail(fmt::format("{} has no register {}{}", target.name(), quote(name.text),
                                    suggest_or_list(wanted, names)));
    }
    return offsets;
}

std::vector<Range> watched_offsets(const Target& target, const FaultPlan::OnAccess& plan) {
    if (plan.register_name) {
        return register_offsets(target, *plan.register_name);
    }
    if (!plan.offset) {
        return {kAllAddresses};
    }
    const auto* memory = dynamic_cast<const Memory*>(&target);
    if (memory == nullptr) {
        plan.blocks.place.fail(
            fmt::format("{} is no memory, so it takes a register, not an offset", target.name()));
    }
    if (*plan.offset >= memory->size()) {
        plan.blocks.place.fail(fmt::format("offset {:#x} is beyond {}, which has {:#x} bytes",
                                           *plan.offset, target.name(), memory->size()));
    }
    return {Range::at(*plan.offset, 1)};
}

std::string describe_access(const FaultPlan::OnAccess& plan) {
    return fmt::format("{}{}{} was {}",
                       plan.offset ? fmt::format("offset {:#x} of ", *plan.offset) : "",
                       plan.blocks.text, plan.register_name ? "." + plan.register_name->text : "",
                       !plan.only                       ? "accessed"
                       : plan.only == Direction::kWrite ? "written"
                                                        : "read");
}

class AccessTrigger : public Trigger {
public:
    AccessTrigger(const FaultPlan::OnAccess& plan, const Blocks& blocks, Action action)
        : Trigger(describe_access(plan), plan.after, std::move(action)), only_(plan.only) {
        for (Target* target : blocks.targets(plan.blocks)) {
            watches_.emplace_back(*this, *target, watched_offsets(*target, plan));
        }
    }

private:
    class Watch final : public AccessWatcher {
    public:
        Watch(AccessTrigger& trigger, Target& target, std::vector<Range> offsets)
            : trigger_(trigger), target_(target), offsets_(std::move(offsets)) {
            target_.add_watcher(*this);
        }
        ~Watch() { target_.remove_watcher(*this); }

        Watch(const Watch&) = delete;
        Watch& operator=(const Watch&) = delete;

    private:
        void on_access(const Payload& payload, Time time) override {
            const Range touched = Range::at(payload.get_address(), address_span(payload));
            if ((!trigger_.only_ || trigger_.only_ == direction_of(payload)) &&
                std::ranges::any_of(offsets_, [&](Range each) { return each.overlaps(touched); })) {
                trigger_.count(time);
            }
        }

        AccessTrigger& trigger_;
        Target& target_;
        std::vector<Range> offsets_;
    };

    std::optional<Direction> only_;
    std::list<Watch> watches_;
};

}  // namespace

std::string Trigger::shortfall() const {
    return fmt::format("{} {} of the {} {} needed", event_, seen_, needed_,
                       needed_ == 1 ? "time" : "times");
}

void Trigger::count(Time time) {
    if (++seen_ == needed_) {
        action_(time);
    }
}

std::unique_ptr<Trigger> make_trigger(const FaultPlan::OnSymbol& plan, const Blocks& blocks,
                                      CoreSources& sources, Trigger::Action action) {
    return std::make_unique<SymbolTrigger>(plan, blocks, sources, std::move(action));
}

std::unique_ptr<Trigger> make_trigger(const FaultPlan::OnAccess& plan, const Blocks& blocks,
                                      Trigger::Action action) {
    return std::make_unique<AccessTrigger>(plan, blocks, std::move(action));
}

}  // namespace maia
