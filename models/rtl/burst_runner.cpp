#include "models/rtl/burst_runner.hpp"

#include <fmt/format.h>

namespace maia {

namespace {

constexpr unsigned kContextBits = 16;

}  // namespace

// The path puts it straight after the clock, where a burst that is served at once would come.
BurstRunner::BurstRunner(const sc_core::sc_object& block, const MasterSpec& spec,
                         const Initiator& who, unsigned index,
                         std::function<void(BurstPointer)> answer)
    : port(spec, who, index),
      user_is_context_(spec.user_is_context),
      answer_(std::move(answer)),
      process_(fmt::format("!{}.master{}", block.name(), index)) {
    process_.on_expiry([this] { run_waiting(); });
}

void BurstRunner::submit(BurstPointer burst) {
    if (waiting_.empty() && !is_running_) {
        take_identity(*burst);
        if (is_direct(*burst)) {
            carry_out(*burst);
            answer_(std::move(burst));
            return;
        }
    }
    if (!is_deferred_) {
        process_.set_by(burst->asked_at);
    }
    waiting_.push_back(std::move(burst));
}

void BurstRunner::run_waiting() {
    while (!waiting_.empty() && !is_running_ && !is_deferred_) {
        BurstPointer burst = std::move(waiting_.front());
        waiting_.pop_front();
        const uint64_t resets = resets_;
        is_running_ = true;
        take_identity(*burst);
        const bool is_done = carry_out(*burst);
        is_running_ = false;
        if (resets != resets_) {
            progress_ = {};
        } else if (is_done) {
            answer_(std::move(burst));
        } else {
            waiting_.push_front(std::move(burst));
            is_deferred_ = true;
        }
    }
}

void BurstRunner::retry() {
    if (std::exchange(is_deferred_, false)) {
        process_.set(now());
    }
}

void BurstRunner::reset() {
    ++resets_;
    waiting_.clear();
    progress_ = {};
    is_deferred_ = false;
}

void BurstRunner::take_identity(const AxiBurst& burst) {
    if (user_is_context_) {
        port.bus.initiator.context = burst.user & low_bits(kContextBits);
        port.bus.initiator.key = static_cast<uint32_t>(burst.user >> kContextBits);
    }
}

bool BurstRunner::is_direct(const AxiBurst& burst) const {
    const Range range = burst.range();
    const std::optional<Address> offset = port.offset_for(range);
    return offset && port.bus.find(range.first + *offset, range.last - range.first + 1,
                                   burst.direction) != nullptr;
}

bool BurstRunner::carry_out(AxiBurst& burst) {
    const Range range = burst.range();
    burst.asked_at = std::max(burst.asked_at, now());
    burst.answered_at = burst.asked_at;
    if (burst.is_doomed) {
        burst.response = Response::kBusError;
        return true;
    }
    const std::optional<Address> offset = port.offset_for(range);
    if (!offset) {
        port.report_outside_windows(range, burst.direction, burst.asked_at);
        burst.response = Response::kOutOfReach;
        return true;
    }
    const Address address = range.first + *offset;
    const bool is_remote = port.is_remote(address);
    const bool is_read = burst.direction == Direction::kRead;
    burst.response = move_runs(burst, *offset, is_remote && is_read);
    if (is_remote && burst.response == Response::kOk && progress_.runs_done != 0) {
        burst.response = is_read ? collect(burst, address) : port.bus.fence(address);
    }
    if (burst.response == Response::kDeferred) {
        return false;
    }
    read_position_ += progress_.bytes_requested;
    progress_ = {};
    return true;
}

Response BurstRunner::move_runs(AxiBurst& burst, Address offset, bool requests_only) {
    Response response = Response::kOk;
    unsigned index = 0;
    const uint64_t resets = resets_;
    burst.for_each_run([&](Address address, std::span<uint8_t> bytes) {
        if (index++ < progress_.runs_done || response != Response::kOk || resets != resets_) {
            return;
        }
        Time delay = std::max(burst.asked_at - now(), Time{});
        if (requests_only) {
            response = port.bus.request(address + offset, bytes.size(),
                                        read_position_ + progress_.bytes_requested);
        } else if (burst.direction == Direction::kRead) {
            response = port.bus.read(address + offset, bytes, delay);
        } else {
            response = port.bus.write(address + offset, bytes, delay);
        }
        burst.answered_at = std::max(burst.answered_at, now() + delay);
        if (response == Response::kOk) {
            ++progress_.runs_done;
            progress_.bytes_requested += requests_only ? bytes.size() : 0;
        }
    });
    return response;
}

Response BurstRunner::collect(AxiBurst& burst, Address address) {
    std::vector<uint8_t> all(progress_.bytes_requested);
    const Response response = port.bus.collect(address, all, read_position_);
    auto next = all.begin();
    burst.for_each_run([&next](Address /*address*/, std::span<uint8_t> bytes) {
        next = std::ranges::copy_n(next, std::ssize(bytes), bytes.begin()).in;
    });
    return response;
}

}  // namespace maia
