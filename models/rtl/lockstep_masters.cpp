// Lockstep's dealings with the two blocks' own transactions.

#include <fmt/format.h>
#include <maia/regs/sync.h>

#include <algorithm>
#include <ranges>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"
#include "models/rtl/lockstep_ports.hpp"

namespace maia {

namespace {

/// How much memory the log of what the device has yet to read and write may take.
constexpr uint64_t kMostBacklog = 512 << 20;

bool is_in_a_synchronizer(Range range) {
    return range.last - range.first + 1 == sizeof(uint32_t) && maia_is_xpu_address(range.first) &&
           range.first % MAIA_XPU_SIZE < MAIA_HBM_OFFSET &&
           Range::at(MAIA_SYNC_OFFSET, MAIA_SYNC_SIZE).contains(range.first % MAIA_UNIT_SIZE);
}

}  // namespace

Response Lockstep::Tap::pass(const Call& call, const std::function<Response()>& onward) {
    if (call.kind == Access::Kind::kRequest) {
        requests_[call.position] = Range::at(call.address, call.requested);
    }
    const Response response = side_ == Side::kReference ? watch(call, onward()) : answer(call);
    if (call.kind == Access::Kind::kCollect && response != Response::kDeferred) {
        requests_.erase(requests_.begin(), requests_.lower_bound(call.position + call.data.size()));
    }
    return response;
}

Response Lockstep::Tap::watch(const Call& call, Response response) {
    using Kind = Access::Kind;
    if (response == Response::kDeferred || !lockstep_.is_logging_) {
        return response;
    }
    const Initiator& who = lockstep_.reference_.buses[master_]->initiator;
    if (call.kind == Kind::kWord || call.kind == Kind::kLand) {
        lockstep_.log_transfer(who, call.direction, Range::at(call.address, call.data.size()),
                               call.data, response);
    } else if (response != Response::kOk && call.kind == Kind::kRequest) {
        lockstep_.log_transfer(who, call.direction, requests_[call.position], {}, response);
    } else if (response != Response::kOk && lockstep_.reference_.is_flush) {
        // Another XPU has refused something, and does not say what.
        lockstep_.log(Step::Kind::kDrift);
    } else if (response == Response::kOk && call.kind == Kind::kCollect) {
        for (auto at = requests_.lower_bound(call.position);
             at != requests_.end() && at->first < call.position + call.data.size(); ++at) {
            const auto [position, range] = *at;
            const auto data =
                call.data.subspan(position - call.position, range.last - range.first + 1);
            lockstep_.log_transfer(who, Direction::kRead, range, data, response);
        }
    }
    return response;
}

Response Lockstep::Tap::answer(const Call& call) {
    if (call.data.empty()) {
        return Response::kOk;
    }
    const Address address =
        call.kind == Access::Kind::kCollect ? requests_[call.position].first : call.address;
    return lockstep_.serve(master_, call.direction, address, call.data);
}

void Lockstep::log_transfer(const Initiator& who, Direction direction, Range range,
                            std::span<const uint8_t> data, Response response) {
    note_work();
    log_->has_news = log_->device_is_held;
    const Provenance provenance{now(), log_->last_cause, who.context, who.key, who.tag};
    const bool is_write = direction == Direction::kWrite;
    if (is_write && is_in_a_synchronizer(range)) {
        Step& step = log(Step::Kind::kSignal);
        step.provenance = provenance;
        step.address = range.first;
        step.data.assign(data.begin(), data.end());
        step.response = response;
        log_->signals.push_back(step.sequence);
        return;
    }
    const uint64_t sequence = next_sequence_++;
    Ledger::Entry entry{sequence,
                        range.first,
                        {data.begin(), data.end()},
                        std::make_shared<Provenance>(provenance)};
    if (response != Response::kOk) {
        log_->failures.push_back({sequence, direction, range, response});
    } else if (is_write) {
        log_->writes.add(std::move(entry));
        log_->last_write = sequence;
    } else if (is_in_a_synchronizer(range)) {
        log_->looks.push_back(std::move(entry));
    } else {
        log_->reads.add(std::move(entry));
    }
    if (log_->reads.weight() + log_->writes.weight() > kMostBacklog) {
        has_ended_ = true;
        is_logging_ = false;
        emit(
            SimulatorLimit{fmt::format("the RTL of {} is so far behind its model that lockstep's "
                                       "log has passed {} MiB\n  note: "
                                       "move less at a time, or use --rtl",
                                       reference_.name, kMostBacklog >> 20)});
    }
    log_->device_may_retry = true;
    process_.set_by(now());
}

Response Lockstep::serve(unsigned master, Direction direction, Address address,
                         std::span<uint8_t> data) {
    if (log_->is_adrift) {
        return Response::kBusError;
    }
    const Range range = Range::at(address, data.size());
    const Response response = has_ended_                      ? Response::kDeferred
                              : direction == Direction::kRead ? serve_read(master, range, data)
                              : is_in_a_synchronizer(range)   ? serve_signal(master, address, data)
                                                              : serve_write(master, range, data);
    log_->device_is_held |= response == Response::kDeferred;
    process_.set_by(now() + 1ns);
    return response;
}

Response Lockstep::serve_read(unsigned master, Range range, std::span<uint8_t> data) {
    const uint64_t limit = horizon();
    const Ledger::Entry* source = nullptr;
    uint64_t found = 0;
    const auto copy = [&](size_t index, const Ledger::Entry& entry, uint8_t value) {
        source = source == nullptr ? &entry : source;
        data[index] = value;
    };
    if (is_in_a_synchronizer(range)) {
        // The two need not look equally often, so the device sees the reference's last look.
        for (const Ledger::Entry& look : log_->looks) {
            source = look.sequence < limit && look.address == range.first ? &look : source;
        }
        if (source != nullptr) {
            found = std::ranges::copy(source->data, data.begin()).out - data.begin();
        }
    } else {
        found = log_->reads.look_up(range, limit, copy);
    }
    if (found < data.size()) {
        const std::optional<Response> response = explain(master, Direction::kRead, range);
        if (response && response != Response::kOk) {
            return *response;
        }
        // A device may read more than it needs.
        std::ranges::fill(data, 0);
        reference_.buses[master]->debug_read(range.first, data);
        log_->reads.look_up(range, limit, copy);
    }
    if (source != nullptr) {
        if (!check_rights(master, Direction::kRead, range, *source->provenance)) {
            return Response::kDeferred;
        }
        note_match(source->sequence);
    }
    log_->reads.settle(range, limit);
    return Response::kOk;
}

Response Lockstep::serve_write(unsigned master, Range range, std::span<const uint8_t> data) {
    const uint64_t limit = horizon();
    const auto transaction = [&] {
        return fmt::format("the RTL's write of {} bytes at {:#x}", data.size(), range.first);
    };
    std::vector<uint8_t> expected(data.begin(), data.end());
    std::vector<const Ledger::Entry*> sources(data.size());
    const uint64_t found = log_->writes.look_up(
        range, limit, [&](size_t index, const Ledger::Entry& entry, uint8_t value) {
            expected[index] = value;
            sources[index] = &entry;
        });
    if (const size_t at = std::ranges::mismatch(data, expected).in1 - data.begin();
        at < data.size()) {
        size_t end = at;
        while (end < data.size() && end < at + 16 && sources[end] != nullptr) {
            ++end;
        }
        const std::string where = fmt::format(" at {:#x}", range.first + at);
        differ(*sources[at]->provenance, transaction(),
               bytes_text(std::span(expected).subspan(at, end - at)) + where,
               bytes_text(data.subspan(at, end - at)) + where);
        return Response::kDeferred;
    }
    if (found < data.size()) {
        if (const std::optional<Response> response = explain(master, Direction::kWrite, range)) {
            return *response;
        }
        const auto first = std::ranges::find(sources, nullptr);
        const auto last = std::find_if(first, sources.end(), [](auto* each) { return each; });
        const auto extra = data.subspan(first - sources.begin(), last - first);
        std::pair<Provenance, std::string> reference{{now(), log_->device_cause},
                                                     "leaves those bytes alone"};
        if (found != 0) {
            reference.first = *(first == sources.begin() ? *last : first[-1])->provenance;
        } else if (first_owed() != next_sequence_) {
            reference = owed();
        }
        differ(reference.first, transaction(), reference.second,
               write_text(range.first + (first - sources.begin()), extra));
        return Response::kDeferred;
    }
    if (!check_rights(master, Direction::kWrite, range, *sources.front()->provenance)) {
        return Response::kDeferred;
    }
    note_match(sources.back()->sequence);
    log_->writes.settle(range, limit);
    tally_.bytes_written += data.size();
    return Response::kOk;
}

Response Lockstep::serve_signal(unsigned master, Address address, std::span<const uint8_t> data) {
    const Range range = Range::at(address, data.size());
    const std::string made = write_text(address, data);
    const Step* signal = next_signal();
    if (signal == nullptr || signal->sequence > next_rest()) {
        signal = nullptr;
        if (const std::optional<Response> response = explain(master, Direction::kWrite, range)) {
            return *response;
        }
    }
    const auto is_earlier = [signal](const Step& step) { return &step != signal; };
    const auto is_input = [](const Step& step) {
        return step.kind != Step::Kind::kWire && step.kind != Step::Kind::kSignal;
    };
    if (first_owed() < horizon()) {
        const auto [provenance, text] = owed();
        differ(provenance, "a signal", "first " + text, made + " before that");
    } else if (signal == nullptr) {
        differ({now(), log_->device_cause}, "a signal", "sends none", made);
    } else if (signal->address != address || !std::ranges::equal(signal->data, data)) {
        differ(signal->provenance, "a signal", owed().second, made);
    } else if (std::ranges::none_of(log_->steps | std::views::take_while(is_earlier), is_input) &&
               check_rights(master, Direction::kWrite, range, signal->provenance)) {
        log_->signals.pop_front();
        note_match(signal->sequence);
        forget_reads(signal->sequence);
        tally_.bytes_written += data.size();
        return signal->response.value();
    }
    return Response::kDeferred;
}

/// For an access that the reference has not made: the answer, if there is a reason for that.
std::optional<Response> Lockstep::explain(unsigned master, Direction direction, Range range) {
    Log& log = *log_;
    const uint64_t limit = horizon();

    // How much of an operation that fails takes effect depends on how it was cut up.
    if (!log.failures.empty() && log.failures.front().sequence < limit) {
        for (Failure& failure : log.failures) {
            if (failure.direction == direction && failure.range.overlaps(range)) {
                log.writes.drop_before(failure.sequence);
                log.is_adrift = !std::exchange(failure.was_met, true) && reference_.is_flush &&
                                failure.range.first != range.first;
                note_match(failure.sequence);
                return failure.response;
            }
        }
        log.device_worked_at = now();
        return Response::kOk;
    }
    const bool will_drift = !log.drifts.empty() && log.drifts.front() < limit;
    const bool has_moved_on =
        limit != next_sequence_ ||
        reference_is_at_rest().value_or(now() > log.reference_worked_at + patience_);
    if (will_drift || !has_moved_on) {
        return Response::kDeferred;
    }

    // The reference may have seen that it would be refused, and not tried.
    const BusMaster& bus = *reference_.buses[master];
    const uint64_t size = range.last - range.first + 1;
    if (!bus.initiator.reach.allows(range.first, size)) {
        log.device_worked_at = now();
        return Response::kOutOfReach;
    }
    return std::nullopt;
}

bool Lockstep::check_rights(unsigned master, Direction direction, Range range,
                            const Provenance& wanted) {
    const Initiator& who = device_->buses[master]->initiator;
    if (who.context != wanted.context || who.key != wanted.key) {
        const auto text = [](uint32_t context, uint32_t key) {
            return fmt::format("context {}, key {:#x}", context, key);
        };
        differ(wanted,
               fmt::format("the {} of {} bytes at {:#x}",
                           direction == Direction::kRead ? "read" : "write",
                           range.last - range.first + 1, range.first),
               text(wanted.context, wanted.key), text(who.context, who.key));
    }
    return !has_ended_;
}

void Lockstep::note_match(uint64_t sequence) {
    log_->device_reached = std::max(log_->device_reached, sequence);
    log_->device_worked_at = log_->device_matched_at = log_->device_dealt_at = now();
}

void Lockstep::forget_reads(uint64_t before) {
    log_->reads.drop_before(before);
    while (!log_->looks.empty() && log_->looks.front().sequence < before) {
        log_->looks.pop_front();
    }
}

uint64_t Lockstep::next_rest() const {
    return log_->rests.empty() ? next_sequence_ : log_->rests.front();
}

/// The device can do nothing that comes after a signal that it has not sent, or after an input
/// that the reference had to wait for.
uint64_t Lockstep::horizon() const {
    return std::min(next_rest(), log_->signals.empty() ? next_sequence_ : log_->signals.front());
}

const Lockstep::Step* Lockstep::next_signal() const {
    return log_->signals.empty() ? nullptr
                                 : &*std::ranges::lower_bound(log_->steps, log_->signals.front(),
                                                              {}, &Step::sequence);
}

/// The first of the reference's writes that the device has not made, or else the next to come.
uint64_t Lockstep::first_owed() const {
    const Ledger::Entry* write = log_->writes.oldest();
    return std::min(write != nullptr ? write->sequence : next_sequence_,
                    log_->signals.empty() ? next_sequence_ : log_->signals.front());
}

}  // namespace maia
