// Writes Perfetto's protobuf trace format: a stream of TracePackets, each of which holds a
// TrackDescriptor or a TrackEvent. Events may come in any order of time; Perfetto sorts them, and
// keeps those of one nanosecond in the order of writing.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/common/time.hpp"
#include "platform/trace/log_file.hpp"
#include "platform/trace/selection.hpp"

namespace maia::trace {

using Track = uint32_t;

/// What is not selected has this track, whose events are dropped.
constexpr Track kNoTrack = 0;

/// A named value, which the viewer shows beside its event.
struct Detail {
    enum class Hex : uint64_t {};

    std::string_view name;
    std::variant<uint64_t, Hex, std::string_view> value;
};

using Details = std::initializer_list<Detail>;

/// An arrow's number goes first on the event that it leaves, and then on the one that it reaches.
struct Arrows {
    std::span<const uint64_t> leaving;
    std::span<const uint64_t> arriving;
};

class PerfettoWriter {
public:
    /// Both must outlive it.
    PerfettoWriter(LogFile& file, const Selection& selection)
        : file_(file), selection_(selection) {}

    /// The track of that name, which lies within those of the shorter paths.
    Track track(std::string_view path);

    /// A new track for `count`, within the owner's.
    Track counter_track(std::string_view owner, std::string_view name, std::string_view unit);

    /// Slices nest: an end belongs to the track's latest open slice.
    void begin(Track track, Time time, std::string_view name, Details details = {},
               const Arrows& arrows = {});
    void end(Track track, Time time);

    void mark(Track track, Time time, std::string_view name, Details details = {},
              const Arrows& arrows = {});
    void count(Track track, Time time, uint64_t value);

private:
    enum class EventType : uint8_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };

    Track shared_track(std::string_view path);
    Track parent_of(std::string_view path);
    Track declare(Track parent, std::string_view name, std::string_view counter_unit = {});

    template <class Fill>
    void event(EventType type, Track track, Time time, Fill fill);
    void describe(std::string_view name, Details details, const Arrows& arrows);

    // Protobuf's wire format.
    template <class Fill>
    void packet(Fill fill);
    template <class Fill>
    void message(unsigned field, Fill fill);
    void number(unsigned field, uint64_t value);
    void fixed(unsigned field, uint64_t value);
    void text(unsigned field, std::string_view value);
    void varint(uint64_t value);
    char* room_for(size_t bytes);

    LogFile& file_;
    const Selection& selection_;
    std::map<std::string, Track, std::less<>> tracks_;
    Track last_track_ = kNoTrack;

    std::vector<char> packet_;
    size_t size_ = 0;
};

}  // namespace maia::trace
