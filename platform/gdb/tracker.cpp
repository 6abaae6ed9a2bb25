// Positions, breakpoints and steps.

#include "platform/gdb/tracker.hpp"

#include <algorithm>
#include <ctime>

#include "platform/gdb/registers.hpp"

namespace maia::gdb {

namespace {

/// It is read at every tick, so it must cost next to nothing.
std::chrono::nanoseconds coarse_time() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Tracker::Tracker(std::span<Core* const> cores, const Descriptors& descriptors, CoreSources& sources,
                 Halt halt)
    : descriptors_(descriptors), sources_(sources), halt_(std::move(halt)) {
    for (Core* core : cores) {
        core->attach(&probes_.emplace_back(*this, *core, probes_.size()));
    }
}

Tracker::~Tracker() {
    for (const Probe& probe : probes_) {
        probe.core.attach(nullptr);
    }
}

void Tracker::follow(Errand errand) {
    errand_ = std::move(errand);
    errand_tick_ = position_.tick;
    stops_at_next_ = false;
    set_breakpoints();
    set_watchpoints();
    aim();
}

void Tracker::rest_every(std::chrono::nanoseconds interval) {
    rest_interval_ = interval;
}

void Tracker::tick(std::optional<Stop> stop) {
    if (position_.tick == 0 && !stop &&
        std::ranges::any_of(probes_, [](const Probe& each) { return each.core.has_run(); })) {
        stop = Stop{Stop::Reason::kStep};
    }
    arrive({position_.tick + 1}, std::move(stop));
}

void Tracker::begin_turn(Probe& probe, bool leaves_reset) {
    in_turn_ = &probe;
    has_found_in_turn_ = false;
    tick();
    // The instruction that was to be stepped will not come.
    stops_at_next_ |= leaves_reset && is_stepping(probe) && !errand_.searches;
    aim();
}

void Tracker::end_turn() {
    in_turn_ = nullptr;
    tick();
}

void Tracker::before_instruction(Probe& probe) {
    const riscv::HartState& state = probe.core.registers();
    in_turn_ = &probe;
    std::optional<Stop> stop;
    if (is_at_breakpoint(probe) && !errand_.searches) {
        stop = {Stop::Reason::kBreakpoint, probe.number};
    } else if (stops_at_next_) {
        stop = {Stop::Reason::kStep, probe.number};
    }
    arrive(Position::before(position_.tick, state.clock), std::move(stop));

    // By now there may be another errand, which starts with this instruction.
    if (!errand_.searches) {
        is_in_step_ = is_stepping(probe) && state.pc == errand_.plan.step->pc &&
                      state.x[kSpRegister] == errand_.plan.step->sp;
    } else if (is_at_breakpoint(probe)) {
        finding_ = {position_, {Stop::Reason::kBreakpoint, probe.number}};
    } else if (is_stepping(probe)) {
        finding_ = {position_, {Stop::Reason::kStep, probe.number}};
    }
    has_found_in_turn_ = true;
    aim();
}

void Tracker::after_instruction(Probe& probe) {
    in_turn_ = &probe;
    std::optional<Stop> stop;
    if (is_stepping(probe) && std::exchange(is_in_step_, false)) {
        stop = {Stop::Reason::kStep, probe.number};
    }
    arrive(Position::after(position_.tick, probe.core.registers().clock), std::move(stop));
    aim();
}

void Tracker::arrive(Position position, std::optional<Stop> stop) {
    position_ = position;
    if (hit_ && (!stop || stop->reason != Stop::Reason::kFailure)) {
        hit_->ends_step = stop && stop->reason == Stop::Reason::kStep;
        stop = std::move(hit_);
    }
    hit_.reset();
    const bool may_rest = position.moment == 0 && !stops_at_next_;
    if (stop || position >= errand_.until || (may_rest && coarse_time() >= next_rest_)) {
        halt_(stop);
        next_rest_ = coarse_time() + rest_interval_;
    }
}

/// Tells the core whose turn it is from which cycle on we must see each instruction.
void Tracker::aim() {
    if (in_turn_ == nullptr) {
        return;
    }
    const bool looks_closely = errand_.searches && is_stepping(*in_turn_) &&
                               (position_.tick == errand_tick_ || !has_found_in_turn_);
    const Position until = errand_.until;
    const bool at_once =
        hit_ || stops_at_next_ || (is_in_step_ && is_stepping(*in_turn_)) || looks_closely;
    const bool ends_in_turn = until.tick == position_.tick && until.moment != 0;
    in_turn_->core.hart().pause_from(at_once ? 0 : ends_in_turn ? until.cycle() : UINT64_MAX);
}

bool Tracker::is_stepping(const Probe& probe) const {
    return errand_.plan.step && errand_.plan.step->core == probe.number;
}

bool Tracker::is_at_breakpoint(const Probe& probe) const {
    return std::ranges::binary_search(errand_.plan.breakpoints,
                                      Breakpoint{probe.number, probe.core.pc()});
}

void Tracker::set_breakpoints() {
    std::ranges::sort(errand_.plan.breakpoints);
    std::vector<std::vector<uint64_t>> addresses(probes_.size());
    for (const auto [core, address] : errand_.plan.breakpoints) {
        addresses[core].push_back(address);
    }
    if (const std::optional<Step>& step = errand_.plan.step; step && !errand_.searches) {
        addresses[step->core].push_back(step->pc);
    }
    for (const Probe& probe : probes_) {
        probe.core.hart().pause_at(std::move(addresses[probe.number]));
    }
}

}  // namespace maia::gdb
