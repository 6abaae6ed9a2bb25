#include "models/rtl/lockstep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "models/rtl/lockstep_ports.hpp"

namespace maia {

namespace {

/// How often the device is looked at while it has something to do, and while it is held back.
constexpr Time kLookEvery = 20ns;
constexpr Time kLookWhileHeld = 1us;

/// A device with no idle output is taken to have settled when it has been quiet for this long.
constexpr Time kSettlingTime = 1us;

Response response_of(const Payload& payload) {
    return payload.is_response_ok() ? Response::kOk : Response::kBusError;
}

}  // namespace

Lockstep::Lockstep(const sc_module_name& name, Reference reference, const BlockSpec& device,
                   const Initiator& who)
    : Component(name),
      reference_(std::move(reference)),
      ports_(std::make_unique<Ports>()),
      output_names_(device.interrupts),
      patience_(device.frequency.cycles(device.timeout_cycles)) {
    // The reference has had its say on errors and on reach, and the device is given the same.
    BlockSpec spec = device;
    spec.quiet_errors = true;
    Initiator unchecked = who;
    unchecked.reach = Reach::unlimited();
    if (spec.targets.size() != reference_.targets ||
        spec.masters.size() != reference_.buses.size() ||
        spec.interrupts.size() != reference_.interrupts.size() ||
        spec.pulses_in.size() != reference_.pulses_in ||
        spec.pulses_out.size() < reference_.pulses_out.size()) {
        throw BindError(
            fmt::format("in lockstep, {} and its reference must have equally many buses "
                        "and wires of each kind",
                        reference_.name));
    }
    device_ = make_block("rtl", spec, unchecked);

    for (TargetSocket* target : device_->targets) {
        ports_->to_device.emplace_back(sc_core::sc_gen_unique_name("to_device")).bind(*target);
    }
    for (unsigned master = 0; master < reference_.buses.size(); ++master) {
        auto& socket = ports_->from_device.emplace_back(sc_core::sc_gen_unique_name("from_device"));
        socket.register_b_transport(ports_.get(), &Ports::accept);
        device_->masters[master]->bind(socket);
        auto& taps = ports_->taps;
        reference_.buses[master]->tap_with(taps.emplace_back(*this, Tap::Side::kReference, master));
        device_->buses[master]->tap_with(taps.emplace_back(*this, Tap::Side::kDevice, master));
    }
    for (unsigned line = 0; line < reference_.interrupts.size(); ++line) {
        Wire& wire = wires_.emplace_back();
        reference_.interrupts[line]->connect(wire.reference_level);
        device_->interrupts[line].connect(wire.device_level);
        wire.reference_level.on_change(
            [this, line, &wire] { log_wire(line, wire.reference_level.get() ? 1 : 0); });
        wire.device_level.on_change(
            [this, line, &wire] { note_edge(line, wire.device_level.get() ? 1 : 0); });
    }
    for (unsigned index = 0; index < reference_.pulses_out.size(); ++index) {
        const unsigned line = wires_.size();
        output_names_.push_back(device.pulses_out[index].prefix + "tdata");
        Wire& wire = wires_.emplace_back();
        reference_.pulses_out[index]->connect(wire.reference_word);
        device_->pulses_out[index].connect(wire.device_word);
        wire.reference_word.on_pulse([this, line](uint64_t word) { log_wire(line, word); });
        wire.device_word.on_pulse([this, line](uint64_t word) { note_edge(line, word); });
    }
    process_.on_expiry([this] { follow(); });
}

Lockstep::~Lockstep() = default;

/// A reset reaches both blocks at once, so what the device had yet to do is never compared.
void Lockstep::drive_outputs() {
    *log_ = {};
    for (Wire& wire : wires_) {
        wire.edges.clear();
        wire.expected = false;
    }
}

void Lockstep::transport(unsigned target, Payload& payload, const sc_core::sc_time& delay,
                         const std::function<void()>& onward) {
    if (!is_logging_ || payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        onward();
        return;
    }
    const bool is_flush = reference_.is_flush && reference_.is_flush(payload);
    if (is_flush && reference_.is_at_rest() == false) {
        log(Step::Kind::kDrift);
    }
    Step& step = log(Step::Kind::kAccess);
    step.line = target;
    step.direction = direction_of(payload);
    step.address = payload.get_address();
    step.data.assign(data_of(payload).begin(), data_of(payload).end());
    if (const uint8_t* enables = payload.get_byte_enable_ptr()) {
        step.enables.assign(enables, enables + payload.get_byte_enable_length());
    }
    step.width = payload.get_streaming_width();
    step.is_flush = is_flush;
    auto cause = std::make_shared<Provenance::Cause>(std::nullopt, access_text(step));
    if (const auto* access = payload.get_extension<Access>(); access && access->initiator) {
        cause->initiator = *access->initiator;
    }
    step.provenance = {now() + from_sc(delay), cause};
    if (payload.is_write()) {
        log_->last_cause = cause;
    }

    const uint64_t sequence = step.sequence;
    ++log_->accesses_under_way;
    onward();
    // A reference that waits may have let a reset in.
    const auto found = std::ranges::lower_bound(log_->steps, sequence, {}, &Step::sequence);
    if (found == log_->steps.end() || found->sequence != sequence) {
        return;
    }
    --log_->accesses_under_way;
    found->response = response_of(payload);
    found->data.assign(data_of(payload).begin(), data_of(payload).end());
    process_.set_by(now());

    // A register that changes between two reads was on its way to changing.
    for (auto earlier = std::make_reverse_iterator(found);
         payload.is_read() && !found->was_at_rest && earlier != log_->steps.rend(); ++earlier) {
        if (earlier->kind != Step::Kind::kAccess) {
            continue;
        }
        const bool is_same = earlier->line == target && earlier->address == found->address;
        if (earlier->direction == Direction::kWrite || (is_same && earlier->data == found->data)) {
            break;
        }
        if (is_same) {
            earlier->was_at_rest = false;
        }
    }
}

void Lockstep::hear(unsigned input, uint64_t word, bool interrupts_work) {
    if (!is_logging_) {
        return;
    }
    if (interrupts_work && reference_.is_at_rest() == false) {
        log(Step::Kind::kDrift);
    }
    Step& step = log(Step::Kind::kPulse);
    step.line = input;
    step.word = word;
}

void Lockstep::stop_logging() {
    if (is_logging_ && reference_.is_at_rest() != true) {
        log(Step::Kind::kDrift);
    }
    is_logging_ = false;
    process_.set_by(now());
}

bool Lockstep::has_caught_up() const {
    const auto has_edges = [](const Wire& wire) { return !wire.edges.empty(); };
    return has_ended_ || (log_->steps.empty() && log_->is_adrift) ||
           (log_->steps.empty() && log_->writes.oldest() == nullptr &&
            std::ranges::none_of(wires_, has_edges) && device_is_settled());
}

Lockstep::Step& Lockstep::log(Step::Kind kind) {
    Step& step = log_->steps.emplace_back(kind, next_sequence_++);
    step.provenance = {now(), log_->last_cause};
    if (kind == Step::Kind::kAccess || kind == Step::Kind::kPulse) {
        step.was_at_rest = reference_.is_at_rest();
    }
    if (step.was_at_rest == true) {
        log_->rests.push_back(step.sequence);
    } else if (kind == Step::Kind::kDrift) {
        log_->drifts.push_back(step.sequence);
    }
    log_->device_may_retry = true;
    process_.set_by(now());
    return step;
}

/// A reference that does something by itself was at work during the reads since its last write.
void Lockstep::note_work() {
    log_->reference_worked_at = now();
    if (log_->accesses_under_way != 0 || reference_.is_at_rest()) {
        return;
    }
    for (Step& step : log_->steps | std::views::reverse) {
        if (step.kind == Step::Kind::kAccess) {
            if (step.direction == Direction::kWrite || step.was_at_rest) {
                break;
            }
            step.was_at_rest = false;
        }
    }
}

void Lockstep::log_wire(unsigned line, uint64_t word) {
    if (!is_logging_) {
        return;
    }
    note_work();
    Step& step = log(Step::Kind::kWire);
    step.line = line;
    step.word = word;
    if (is_interrupt(line) && word != 0 && log_->accesses_under_way == 0) {
        step.last_write = log_->last_write;
    }
}

void Lockstep::note_edge(unsigned line, uint64_t word) {
    log_->device_worked_at = log_->device_dealt_at = now();
    if (!log_->is_adrift && !(is_interrupt(line) && log_->interrupts_are_blurred)) {
        const Ledger::Entry* owed = log_->writes.oldest();
        wires_[line].edges.push_back({word, now(), owed ? owed->sequence : next_sequence_});
        process_.set_by(now());
    }
}

void Lockstep::follow() {
    Log& log = *log_;
    while (!has_ended_ && !log.steps.empty() && now() >= log.device_is_free_at &&
           take(log.steps.front())) {
        if (log.steps.front().was_at_rest == true) {
            log.rests.pop_front();
        }
        log.steps.pop_front();
        log.device_may_retry = true;
    }
    if (log.steps.empty() && !log.is_adrift) {
        check_nothing_is_owed(next_sequence_);
        if (const std::optional<bool> is_at_rest = reference_is_at_rest(); is_at_rest != false) {
            check_no_stray_edges(is_at_rest ? now() : now() - patience_);
        }
        check_device_rests();
    }
    if (has_caught_up()) {
        return;
    }
    process_.set_by(now() + (log.device_is_held ? kLookWhileHeld : kLookEvery));
    const bool has_waited = now() >= log.device_worked_at + kLookWhileHeld;
    if (log.device_is_held && (std::exchange(log.device_may_retry, false) || has_waited)) {
        log.device_is_held = log.has_news = false;
        log.device_worked_at = now();
        for (const BusMaster* bus : device_->buses) {
            device_->transport_progress.receive(bus->initiator.handle);
        }
    }
}

/// Returns whether the step is done with.
bool Lockstep::take(Step& step) {
    Log& log = *log_;
    switch (step.kind) {
        case Step::Kind::kWire: return take_wire(step);
        case Step::Kind::kSignal:
            if (next_signal() == &step && log.is_adrift) {
                log.signals.pop_front();
            }
            check_nothing_is_owed(next_signal() == &step ? step.sequence + 1 : 0);
            return next_signal() != &step;
        case Step::Kind::kDrift:
            if (log.is_adrift || device_is_stuck() || is_level_with(step)) {
                log.drifts.pop_front();
                log.is_adrift = true;
                return true;
            }
            check_nothing_is_owed(step.sequence);
            check_device_rests();
            return false;
        default: return (step.kind == Step::Kind::kPulse || step.response) && take_input(step);
    }
}

/// The device gets an input when it has done all that it can without it, or has gone past it.
bool Lockstep::take_input(Step& step) {
    Log& log = *log_;
    const bool is_level = is_level_with(step);
    const bool is_stuck_or_past = device_is_stuck() || log.device_reached > step.sequence;
    if (!step.device_said && !log.is_adrift && !is_level &&
        (step.was_at_rest == true || !is_stuck_or_past)) {
        check_nothing_is_owed(step.sequence);
        check_device_rests();
        return false;
    }
    if (!step.device_said && !log.is_adrift && is_level && step.was_at_rest != false) {
        if (step.was_at_rest) {
            check_no_stray_edges(now());
            forget_reads(step.sequence);
        }
        const auto agrees = [](const Wire& wire) {
            return wire.expected == wire.device_level.get();
        };
        log.interrupts_are_blurred &= !std::ranges::all_of(wires_, agrees);
    }
    if (step.kind == Step::Kind::kAccess) {
        return !has_ended_ && take_access(step, is_level && !log.is_adrift);
    }
    log.device_worked_at = log.device_dealt_at = now();
    device_->pulses_in[step.line].receive(step.word);
    return true;
}

bool Lockstep::take_access(Step& step, bool is_comparable) {
    Log& log = *log_;
    const bool is_write = step.direction == Direction::kWrite;
    if (!step.device_said) {
        if (is_write) {
            log.device_cause = step.provenance.cause;
            log.reads_are_blurred = step.was_at_rest == false;
        }
        const auto is_high = [](const Wire& wire) {
            return wire.expected || wire.device_level.get();
        };
        if (log.is_adrift ||
            (is_write && log.reads_are_blurred && std::ranges::any_of(wires_, is_high))) {
            log.interrupts_are_blurred = true;
            for (unsigned line = 0; line < wires_.size(); ++line) {
                if (log.is_adrift || is_interrupt(line)) {
                    wires_[line].edges.clear();
                }
            }
        }
        const uint64_t sequence = step.sequence;
        std::string said = ask_device(step);
        if (log.steps.empty() || log.steps.front().sequence != sequence) {
            return false;
        }
        step.device_said = std::move(said);
        ++tally_.accesses;
        if (!is_write && !is_comparable && step.was_at_rest != true) {
            step.was_at_rest = false;
        }
    }
    if (step.is_flush) {
        // Bursts that were under way are not part of the next job.
        if (log.is_adrift && !device_is_settled() && now() < log.device_worked_at + patience_) {
            return false;
        }
        log.writes.drop_before(step.sequence);
        forget_reads(step.sequence);
        log.reads_are_blurred |= std::exchange(log.is_adrift, false);
    }
    if (is_write) {
        std::erase_if(log.failures, [&](const Failure& failure) {
            return failure.sequence < step.sequence && step.was_at_rest != false;
        });
    }

    const std::string expected = answer_text(step, step.response.value(), step.data);
    if (step.device_said == expected) {
        return true;
    }
    const bool is_blurred = log.reads_are_blurred || log.interrupts_are_blurred;
    if (log.is_adrift || (!is_write && (step.was_at_rest == false || is_blurred))) {
        ++tally_.reads_excused;
        return true;
    }
    if (!is_write && !step.was_at_rest && now() < step.provenance.time + patience_) {
        // Either block may be about to change the register. The reference shows that in time, and
        // a device that cannot say whether it is idle is asked again.
        const bool has_settled = device_->is_idle() || now() < log.device_worked_at + kSettlingTime;
        log.device_worked_at = has_settled ? log.device_worked_at : now();
        return !has_settled && ask_device(step) == expected;
    }
    differ(step.provenance, access_text(step), expected, step.device_said.value(), true);
    return false;
}

bool Lockstep::take_wire(const Step& step) {
    Wire& wire = wires_[step.line];
    const bool is_compared =
        !log_->is_adrift && !(is_interrupt(step.line) && log_->interrupts_are_blurred);
    if (is_compared && wire.edges.empty()) {
        check_nothing_is_owed(step.sequence);
        const Time since = std::max(step.provenance.time, log_->device_matched_at);
        const bool has_gone_on = log_->device_is_held && first_owed() > step.sequence;
        if (device_has_given_up() || (has_gone_on && now() > since + patience_)) {
            differ(step.provenance, "an output", wire_text(step.line, step.word), "does not");
        }
        return false;
    }
    if (is_compared) {
        const Edge edge = wire.edges.front();
        wire.edges.pop_front();
        ++tally_.wire_changes;
        if (edge.word != step.word) {
            differ(step.provenance, "an output", wire_text(step.line, step.word),
                   wire_text(step.line, edge.word));
        } else if (edge.first_owed <= step.last_write && log_->failures.empty()) {
            differ(step.provenance, "an interrupt",
                   wire_text(step.line, step.word) + " after its last write",
                   "raised it before that write");
        }
    }
    wire.expected = is_interrupt(step.line) && step.word != 0;
    return true;
}

std::string Lockstep::ask_device(const Step& step) {
    // Copies, since a device that waits may let a reset in.
    Step asked = step;
    if (step.direction == Direction::kRead) {
        std::ranges::fill(asked.data, 0);
    }
    Payload payload;
    payload.set_command(step.direction == Direction::kRead ? tlm::TLM_READ_COMMAND
                                                           : tlm::TLM_WRITE_COMMAND);
    payload.set_address(asked.address);
    payload.set_data_ptr(asked.data.data());
    payload.set_data_length(asked.data.size());
    payload.set_streaming_width(asked.width);
    payload.set_byte_enable_ptr(asked.enables.empty() ? nullptr : asked.enables.data());
    payload.set_byte_enable_length(asked.enables.size());
    sc_core::sc_time delay;
    ports_->to_device[asked.line]->b_transport(payload, delay);
    log_->device_is_free_at = log_->device_dealt_at = now() + from_sc(delay);
    if (asked.direction == Direction::kWrite) {
        log_->device_worked_at = log_->device_is_free_at;
    }
    return answer_text(asked, response_of(payload), asked.data);
}

void Lockstep::check_nothing_is_owed(uint64_t before) {
    if (first_owed() < before && device_has_given_up()) {
        const auto [provenance, text] = owed();
        differ(provenance, "a write to the bus", text, "does not");
    }
}

void Lockstep::check_device_rests() {
    if (device_->is_idle() == false && device_has_given_up()) {
        differ({now(), log_->device_cause}, "the end of its work", "has nothing more to do",
               "does not become idle");
    }
}

void Lockstep::check_no_stray_edges(Time made_by) {
    for (unsigned line = 0; line < wires_.size(); ++line) {
        if (const auto& edges = wires_[line].edges; !edges.empty() && edges[0].time <= made_by) {
            differ({edges[0].time, log_->device_cause}, "an output", "does not",
                   wire_text(line, edges[0].word));
        }
    }
}

std::optional<bool> Lockstep::reference_is_at_rest() const {
    return is_logging_ ? reference_.is_at_rest() : true;
}

bool Lockstep::is_level_with(const Step& step) const {
    return first_owed() > step.sequence && device_is_settled();
}

bool Lockstep::device_is_settled() const {
    return !log_->device_is_held && now() >= log_->device_is_free_at &&
           device_->is_idle().value_or(now() >= log_->device_worked_at + kSettlingTime);
}

/// Whether it is no use waiting for the device to do any more.
bool Lockstep::device_has_given_up() const {
    const Time quiet = now() - std::max(log_->device_worked_at, log_->reference_worked_at);
    return !log_->device_is_held &&
           (quiet > patience_ ||
            (device_->is_idle() == true && now() >= log_->device_worked_at + kLookEvery));
}

}  // namespace maia
