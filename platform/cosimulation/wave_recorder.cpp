#include "platform/cosimulation/wave_recorder.hpp"

#include "models/common/scheduler.hpp"

namespace maia {

namespace {

/// A cycle has two edges.
constexpr size_t kHistoryMoments = 2 * WaveRecorder::kHistoryCycles;

void keep_last_values(std::vector<WaveChange>& changes, std::map<unsigned, std::string>& values) {
    for (WaveChange& change : changes) {
        values[change.signal] = std::move(change.bits);
    }
}

}  // namespace

void WaveFile::add(Time time, unsigned signal, std::string_view bits) {
    if (time < from) {
        before_window_[signal] = bits;
    } else if (time < until) {
        pending_[time].push_back({signal, std::string(bits)});
        // A cycle's first half may lie a little before the present.
        write_until(now() - 1us);
    }
}

void WaveFile::finish(Time end) {
    write_until(kNever);
    file.finish(std::max(from, std::min(end, until)));
}

void WaveFile::write_until(Time time) {
    if (time <= from) {
        return;
    }
    for (const auto& [signal, bits] : std::exchange(before_window_, {})) {
        file.change(from, signal, bits);
    }
    for (; !pending_.empty() && pending_.begin()->first < time; pending_.erase(pending_.begin())) {
        for (const auto& [signal, bits] : pending_.begin()->second) {
            file.change(pending_.begin()->first, signal, bits);
        }
    }
}

void WaveRecorder::copy_to(WaveFile& file) {
    file_ = &file;
    first_in_file_ = file.file.declare(block_, declarations_);
}

void WaveRecorder::write_history(FstFile& file) const {
    const unsigned first = file.declare(block_, declarations_);
    const auto write = [&](const auto& before, const std::deque<Moment>& moments) {
        for (const auto& [signal, bits] : before) {
            file.change(moments.front().time - Time{1}, first + signal, bits);
        }
        for (const auto& [time, changes] : moments) {
            for (const auto& [signal, bits] : changes) {
                file.change(time, first + signal, bits);
            }
        }
    };
    write(before_earlier_, earlier_);
    write(before_latest_, latest_);
    file.finish({});
}

void WaveRecorder::declare(std::span<const std::string> scopes, std::string_view name,
                           unsigned width, unsigned signal) {
    declarations_.push_back({{scopes.begin(), scopes.end()}, std::string(name), width, signal});
}

void WaveRecorder::change(Time time, unsigned signal, std::string_view bits) {
    if (last_dealing_) {
        remember(time, signal, bits);
    }
    if (file_ != nullptr) {
        file_->add(time, first_in_file_ + signal, bits);
    }
}

void WaveRecorder::remember(Time time, unsigned signal, std::string_view bits) {
    if (latest_.empty() || latest_.back().time != time) {
        latest_.push_back({time, {}});
    }
    if (latest_.size() > kHistoryMoments) {
        retire(std::move(latest_.front()));
        latest_.pop_front();
    }
    latest_.back().changes.push_back({signal, std::string(bits)});
}

void WaveRecorder::retire(Moment moment) {
    retired_since_dealing_ = moment.time <= last_dealing_() ? 0 : retired_since_dealing_ + 1;
    if (retired_since_dealing_ > kHistoryMoments / 2) {
        keep_last_values(moment.changes, before_latest_);
        return;
    }
    if (!before_latest_.empty()) {
        keep_last_values(moment.changes, before_latest_);
        moment.changes.clear();
        for (auto& [signal, bits] : std::exchange(before_latest_, {})) {
            moment.changes.push_back({signal, std::move(bits)});
        }
    }
    earlier_.push_back(std::move(moment));
    if (earlier_.size() > kHistoryMoments) {
        keep_last_values(earlier_.front().changes, before_earlier_);
        earlier_.pop_front();
    }
}

}  // namespace maia
