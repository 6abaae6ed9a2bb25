#include "models/memory/ecc.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace maia {

Ecc::Ecc(const sc_module_name& name, uint64_t memory_size, const EccConfig& config)
    : InterruptingPeripheral(name), memory_size_(memory_size), config_(config) {
    regs.command.on_write([this] { run_command(); });
    regs.spare_rows.read_as([this] { return config_.spare_rows - retired_.size(); });
    regs.scrub_period_us.on_write([this] {
        scrubbing_since_ = access_time();
        plan_scrub();
    });
    scrubber_.on_expiry([this] { scrub(); });
}

void Ecc::declare_state(State& state) {
    InterruptingPeripheral::declare_state(state);
    state.retained("errors", errors_);
    state.retained("retired", retired_);
    state.field("logged", logged_);
    state.field("log", log_);
    state.field("scrubbing_since", scrubbing_since_);
    state.field("scrubber", scrubber_);
}

void Ecc::Error::declare_state(State& state) {
    state.field("bits", bits);
    state.field("rewritten", rewritten);
}

void Ecc::Entry::declare_state(State& state) {
    state.field("offset", offset);
    state.field("severity", severity);
    state.field("by_scrubber", by_scrubber);
}

void Ecc::drive_outputs() {
    const Entry oldest = log_.empty() ? Entry{} : log_.front();
    regs.log_offset.set(oldest.offset);
    regs.log_status.set_severity(oldest.severity);
    regs.log_status.set_by_scrubber(oldest.by_scrubber);
    InterruptingPeripheral::drive_outputs();
}

bool Ecc::has_errors_in(Range offsets) const {
    const auto error = errors_.lower_bound(word_around(offsets.first));
    return error != errors_.end() && error->first <= offsets.last;
}

bool Ecc::is_logged(uint64_t word) const {
    return std::ranges::find(logged_, word) != logged_.end();
}

bool Ecc::is_retired(uint64_t offset) const {
    return std::ranges::find(retired_, offset / kRowBytes) != retired_.end();
}

void Ecc::flip(uint64_t offset, unsigned bits) {
    if (is_retired(offset)) {
        return;
    }
    Error& error = errors_[word_around(offset)];
    error = {.bits = error.bits + bits};
    std::erase(logged_, word_around(offset));
    plan_scrub();
}

/// A bit for each byte of the word.
uint32_t Ecc::bytes_touched(const Payload& payload, uint64_t word) const {
    const uint64_t width = address_span(payload);
    uint32_t touched = 0;
    for (unsigned byte = 0; byte < config_.word_bytes; ++byte) {
        const uint64_t first = word + byte - payload.get_address();
        for (uint64_t index = first; first < width && index < payload.get_data_length();
             index += width) {
            touched |= byte_enabled(payload, index) ? 1U << byte : 0;
        }
    }
    return touched;
}

std::optional<uint64_t> Ecc::check(const Payload& payload) {
    const uint32_t whole_word = UINT32_MAX >> (32 - config_.word_bytes);
    const uint64_t end = payload.get_address() + address_span(payload);
    std::optional<uint64_t> poisoned;
    auto next = errors_.lower_bound(word_around(payload.get_address()));
    while (next != errors_.end() && next->first < end && !poisoned) {
        const auto found = next++;
        auto& [word, error] = *found;
        const uint32_t touched = bytes_touched(payload, word);
        if (touched == 0) {
            continue;
        }
        // Writing part of a word takes reading the rest.
        if (payload.is_read() || touched != whole_word) {
            log(*found, false);
        }
        if (payload.is_read()) {
            poisoned = is_poison(error) ? std::optional(word) : std::nullopt;
        } else {
            error.rewritten |= touched;
            if (!is_poison(error) || error.rewritten == whole_word) {
                remove(found);
            }
        }
    }
    return poisoned;
}

void Ecc::forget(Range offsets) {
    auto error = errors_.lower_bound(offsets.first);
    while (error != errors_.end() && offsets.contains(error->first, config_.word_bytes)) {
        error = remove(error);
    }
}

void Ecc::log(const Errors::value_type& error, bool by_scrubber) {
    const auto& [word, damage] = error;
    if (is_logged(word) || log_.size() == kLogEntries) {
        return;
    }
    logged_.push_back(word);
    if (is_poison(damage)) {
        log_.push_back({word, MAIA_ECC_SEVERITY_UNCORRECTABLE, by_scrubber});
        regs.uncorrectable.set(regs.uncorrectable.value() + 1);
        regs.intr_state.set_uncorrectable(true);
    } else {
        log_.push_back({word,
                        damage.bits == 1 ? MAIA_ECC_SEVERITY_CORRECTED_SINGLE
                                         : MAIA_ECC_SEVERITY_CORRECTED_MULTIPLE,
                        by_scrubber});
        regs.corrected.set(regs.corrected.value() + 1);
        regs.intr_state.set_corrected(true);
    }
    drive_outputs();
}

Ecc::Errors::iterator Ecc::remove(Errors::iterator error) {
    std::erase(logged_, error->first);
    return errors_.erase(error);
}

void Ecc::correct(Range offsets) {
    auto error = errors_.lower_bound(offsets.first);
    while (error != errors_.end() && error->first <= offsets.last) {
        error = is_poison(error->second) ? std::next(error) : remove(error);
    }
}

void Ecc::run_command() {
    const uint64_t target = regs.target.value();
    const bool retire = regs.command.retire() && !is_retired(target);
    if ((regs.command.scrub() || retire) && target >= memory_size_) {
        refuse_access(fmt::format("with TARGET at {:#x}, beyond the memory", target),
                      "TARGET is an offset, as LOG_OFFSET is");
        return;
    }
    if (retire && retired_.size() == config_.spare_rows) {
        refuse_field("retire", "with no spare row left", "read SPARE_ROWS first");
        return;
    }
    if (regs.command.scrub()) {
        correct(Range::at(word_around(target), config_.word_bytes));
    }
    if (retire) {
        retired_.push_back(target / kRowBytes);
        correct(Range::at(target - target % kRowBytes, kRowBytes));
    }
    if (regs.command.pop() && !log_.empty()) {
        log_.pop_front();
    }
    plan_scrub();
}

/// The scrubber's position is a matter of arithmetic, so a clean memory needs no timer.
Time Ecc::next_visit(uint64_t word) const {
    const Time period = std::chrono::microseconds(regs.scrub_period_us.value());
    const Time first =
        scrubbing_since_ +
        Time{static_cast<int64_t>(static_cast<__uint128_t>(period.count()) * word / memory_size_)};
    return now() <= first ? first : first + (now() - first + period - Time{1}) / period * period;
}

void Ecc::plan_scrub() {
    scrubber_.cancel();
    if (regs.scrub_period_us.value() == 0 || log_.size() == kLogEntries) {
        return;
    }
    for (const auto& [word, error] : errors_) {
        if (!is_poison(error) || !is_logged(word)) {
            scrubber_.set_by(next_visit(word));
        }
    }
}

void Ecc::scrub() {
    auto next = errors_.begin();
    while (next != errors_.end() && log_.size() < kLogEntries) {
        const auto found = next++;
        if (next_visit(found->first) == now()) {
            log(*found, true);
            correct(Range::at(found->first, config_.word_bytes));
        }
    }
    plan_scrub();
}

}  // namespace maia
