#include "platform/cosimulation/wave_recorder.hpp"

#include "models/common/scheduler.hpp"

namespace maia {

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
    for (unsigned signal = 0; signal < before_history_.size() && !history_.empty(); ++signal) {
        if (!before_history_[signal].empty()) {
            file.change(history_.front().time - Time{1}, first + signal, before_history_[signal]);
        }
    }
    for (const auto& [time, changes] : history_) {
        for (const auto& [signal, bits] : changes) {
            file.change(time, first + signal, bits);
        }
    }
    file.finish({});
}

void WaveRecorder::declare(std::span<const std::string> scopes, std::string_view name,
                           unsigned width, unsigned signal) {
    declarations_.push_back({{scopes.begin(), scopes.end()}, std::string(name), width, signal});
    before_history_.resize(std::max<size_t>(before_history_.size(), signal + 1));
}

void WaveRecorder::change(Time time, unsigned signal, std::string_view bits) {
    if (keeps_history_) {
        remember(time, signal, bits);
    }
    if (file_ != nullptr) {
        file_->add(time, first_in_file_ + signal, bits);
    }
}

void WaveRecorder::remember(Time time, unsigned signal, std::string_view bits) {
    if (history_.empty() || history_.back().time != time) {
        history_.push_back({time, {}});
    }
    // A cycle has two edges.
    if (history_.size() > 2 * kHistoryCycles) {
        for (WaveChange& old : history_.front().changes) {
            before_history_[old.signal] = std::move(old.bits);
        }
        history_.pop_front();
    }
    history_.back().changes.push_back({signal, std::string(bits)});
}

}  // namespace maia
