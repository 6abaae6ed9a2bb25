// Takes the signals of RTL blocks to a file of the whole run, and keeps each one's last cycles.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "models/rtl/wave_sink.hpp"
#include "platform/cosimulation/fst_file.hpp"

namespace maia {

struct WaveChange {
    unsigned signal;
    std::string bits;
};

/// Blocks run ahead of each other, and a file must be in order of time.
class WaveFile {
public:
    FstFile file;
    const Time from;
    const Time until;

    WaveFile(const std::filesystem::path& path, Time first, Time last)
        : file(path, Place("--waves")), from(first), until(last) {}

    /// A change from before the window counts as one at its start.
    void add(Time time, unsigned signal, std::string_view bits);
    void finish(Time end);

private:
    void write_until(Time time);

    std::map<unsigned, std::string> before_window_;
    std::map<Time, std::vector<WaveChange>> pending_;
};

class WaveRecorder final : public WaveSink {
public:
    /// Its history holds the block's last so many clocked cycles, and as many before those. If the
    /// block has long been quiet, the earlier ones are those around its last dealing instead.
    static constexpr size_t kHistoryCycles = 1000;

    /// Without `last_dealing` it keeps no history.
    WaveRecorder(std::string block, std::function<Time()> last_dealing)
        : block_(std::move(block)), last_dealing_(std::move(last_dealing)) {}

    bool has_signals() const { return !declarations_.empty(); }

    /// Call it once the signals have been declared.
    void copy_to(WaveFile& file);

    void write_history(FstFile& file) const;

private:
    struct Moment {
        Time time;
        std::vector<WaveChange> changes;
    };

    void declare(std::span<const std::string> scopes, std::string_view name, unsigned width,
                 unsigned signal) override;
    void change(Time time, unsigned signal, std::string_view bits) override;
    void remember(Time time, unsigned signal, std::string_view bits);
    void retire(Moment moment);

    std::string block_;
    std::vector<WaveDeclaration> declarations_;

    std::function<Time()> last_dealing_;

    // The history, in order of time. Where cycles are left out, only each signal's last value
    // stays.
    std::map<unsigned, std::string> before_earlier_;
    std::deque<Moment> earlier_;
    std::map<unsigned, std::string> before_latest_;
    std::deque<Moment> latest_;
    size_t retired_since_dealing_ = 0;

    WaveFile* file_ = nullptr;
    unsigned first_in_file_ = 0;
};

}  // namespace maia
