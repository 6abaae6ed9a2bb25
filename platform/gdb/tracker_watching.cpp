// Watchpoints. Going forwards, the node stops at the first position after the access. Going
// backwards, it stops at the last one before it.

#include <fmt/format.h>

#include <algorithm>

#include "platform/gdb/tracker.hpp"

namespace maia::gdb {

namespace {

/// One strided descriptor may hit a wide watchpoint thousands of times at once.
constexpr size_t kLongestMessage = 1000;

/// Its other end will tell of it, when it lands.
bool is_setting_out(const MemoryAccessed& access) {
    const Initiator& who = access.initiator;
    return (who.kind == Initiator::Kind::kCore || who.kind == Initiator::Kind::kEngine) &&
           maia_is_xpu_address(access.address) &&
           maia_unit_xpu(maia_unit_at(access.address)) != maia_unit_xpu(who.unit);
}

bool cares_for(Watchpoint::Kind kind, Direction direction) {
    return kind !=
           (direction == Direction::kRead ? Watchpoint::Kind::kWrite : Watchpoint::Kind::kRead);
}

}  // namespace

void Tracker::Probe::accessed_ram(uint64_t address, unsigned size, bool writes) {
    tracker_.on_access({core.time(), core.bus.initiator,
                        writes ? Direction::kWrite : Direction::kRead,
                        maia_unit_base(core.unit()) + address, size});
}

void Tracker::set_watchpoints() {
    watched_.clear();
    for (const Watchpoint& watchpoint : errand_.plan.watchpoints) {
        const Unit unit = probes_[watchpoint.core].core.unit();
        const Range range = Range::at(watchpoint.address, watchpoint.size);
        if (range.first < MAIA_RAM_BASE) {
            watched_.push_back({watchpoint, range, unit});
        } else if (range.last < MAIA_PRIVATE_SIZE) {
            watched_.push_back(
                {watchpoint, Range::at(maia_unit_base(unit) + range.first, watchpoint.size)});
        } else {
            watched_.push_back({watchpoint, range});
        }
    }
    for (const Probe& probe : probes_) {
        const Range ram =
            Range::at(maia_unit_base(probe.core.unit()) + MAIA_RAM_OFFSET, probe.core.ram_size());
        const auto is_watched = [&](Direction direction) {
            return std::ranges::any_of(watched_, [&](const Watched& each) {
                return each.range.overlaps(ram) && cares_for(each.watchpoint.kind, direction);
            });
        };
        probe.core.hart().show_ram_accesses(is_watched(Direction::kRead),
                                            is_watched(Direction::kWrite));
    }
    if (watched_.empty()) {
        memory_.reset();
        registers_.reset();
    } else if (!memory_) {
        memory_.emplace([this](const MemoryAccessed& access) { on_access(access); });
        registers_.emplace([this](const RegisterAccessed& access) {
            on_access(
                {access.time, access.initiator, access.direction, access.address, access.size});
        });
    }
}

void Tracker::on_access(const MemoryAccessed& access) {
    for (const auto& [watchpoint, range, private_to] : watched_) {
        if (range.overlaps(Range::at(access.address, access.size)) &&
            cares_for(watchpoint.kind, access.direction) &&
            (access.address >= MAIA_PRIVATE_SIZE || private_to == access.initiator.unit) &&
            !is_setting_out(access)) {
            on_hit(access, watchpoint);
        }
    }
}

void Tracker::on_hit(const MemoryAccessed& access, const Watchpoint& watchpoint) {
    const Position before =
        in_turn_ != nullptr
            ? Position::before(position_.tick, in_turn_->core.hart().instruction_cycle())
            : Position{position_.tick};
    const Stop first{Stop::Reason::kWatchpoint};
    if (errand_.searches &&
        (!finding_ || finding_->position != before || finding_->stop.reason != first.reason)) {
        finding_ = {before, first};
    } else if (!errand_.searches && !hit_) {
        hit_ = first;
    }
    Stop& stop = errand_.searches ? finding_->stop : *hit_;
    if (std::ranges::count(stop.watchpoints, watchpoint) == 0) {
        stop.watchpoints.push_back(watchpoint);
    }
    if (in_turn_ != nullptr && &access.initiator == &in_turn_->core.bus.initiator) {
        stop.core = in_turn_->number;
    }
    if (stop.core != watchpoint.core && stop.message.size() < kLongestMessage) {
        if (const std::string line = describe(access); !stop.message.ends_with(line)) {
            stop.message += line;
        }
    }
    aim();
}

std::string Tracker::describe(const MemoryAccessed& access) {
    const Initiator& initiator = access.initiator;
    const bool is_remote = initiator.kind == Initiator::Kind::kTransport;
    const Descriptors::InHand* held =
        descriptors_.find(is_remote ? initiator.origin : initiator.handle);
    std::string who = initiator.name;
    if (held != nullptr) {
        who = held->queue->name;
    } else if (is_remote) {
        who = "a processor of " + unit_name(maia_device_unit(initiator.origin_xpu));
    } else if (initiator.kind == Initiator::Kind::kCore) {
        const Address pc = in_turn_ != nullptr ? in_turn_->core.pc() : initiator.pc;
        who += " at " + sources_.locate(initiator.unit, pc);
    }
    const bool writes = access.direction == Direction::kWrite;
    const char* const verb = errand_.searches ? (writes ? "is about to write" : "is about to read")
                                              : (writes ? "wrote" : "read");
    return fmt::format("{} {} {} {} bytes at {:#x} in {}{}\n{}", format_time(access.time), who,
                       verb, access.size, access.address, unit_name(maia_unit_at(access.address)),
                       is_remote ? ", over the network" : "",
                       held != nullptr ? fmt::format("  {}\n", descriptors_.describe(*held)) : "");
}

}  // namespace maia::gdb
