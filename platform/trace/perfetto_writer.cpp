#include "platform/trace/perfetto_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace maia::trace {

namespace {

// The numbers of fields in Perfetto's schema, by message.
enum TraceField : uint8_t { kPacket = 1 };
enum PacketField : uint8_t { kTimestamp = 8, kSequence = 10, kEvent = 11, kDescriptor = 60 };
enum DescriptorField : uint8_t {
    kUuid = 1,
    kTrackName = 2,
    kParent = 5,
    kCounter = 8,
    kChildOrdering = 11,
    kRank = 12
};
enum CounterField : uint8_t { kUnitName = 6 };
enum EventField : uint8_t {
    kAnnotation = 4,
    kType = 9,
    kTrack = 11,
    kEventName = 23,
    kCounterValue = 30,
    kFlow = 47,
    kTerminatingFlow = 48
};
enum AnnotationField : uint8_t { kUnsigned = 3, kString = 6, kPointer = 7, kAnnotationName = 10 };

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2 };

constexpr unsigned kOrderByRank = 3;
constexpr size_t kLongestVarint = 10;

constexpr uint64_t key_of(unsigned field, WireType type) {
    return field << 3 | type;
}

char* put_varint(char* out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *out++ = static_cast<char>(value | 0x80);
    }
    *out = static_cast<char>(value);
    return out + 1;
}

/// By the initial of the last component and then by its number, so that tile2 precedes tile10.
uint64_t rank_of(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('.') + 1);
    const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    uint16_t index = 0;
    std::from_chars(name.data() + digits, name.data() + name.size(), index);
    return (name.empty() ? 0 : static_cast<uint8_t>(name.front()) << 16) | index;
}

}  // namespace

Track PerfettoWriter::track(std::string_view path) {
    return selection_.holds(path) ? shared_track(path) : kNoTrack;
}

Track PerfettoWriter::counter_track(std::string_view owner, std::string_view name,
                                    std::string_view unit) {
    return selection_.holds(owner) ? declare(shared_track(owner), name, unit) : kNoTrack;
}

void PerfettoWriter::begin(Track track, Time time, std::string_view name, Details details,
                           const Arrows& arrows) {
    event(EventType::kBegin, track, time, [&] { describe(name, details, arrows); });
}

void PerfettoWriter::end(Track track, Time time) {
    event(EventType::kEnd, track, time, [] {});
}

void PerfettoWriter::mark(Track track, Time time, std::string_view name, Details details,
                          const Arrows& arrows) {
    event(EventType::kInstant, track, time, [&] { describe(name, details, arrows); });
}

void PerfettoWriter::count(Track track, Time time, uint64_t value) {
    event(EventType::kCounter, track, time, [&] { number(kCounterValue, value); });
}

Track PerfettoWriter::shared_track(std::string_view path) {
    if (const auto found = tracks_.find(path); found != tracks_.end()) {
        return found->second;
    }
    const Track made = declare(parent_of(path), path);
    tracks_.emplace(path, made);
    return made;
}

Track PerfettoWriter::parent_of(std::string_view path) {
    const size_t dot = path.rfind('.');
    return dot == std::string_view::npos ? kNoTrack : shared_track(path.substr(0, dot));
}

Track PerfettoWriter::declare(Track parent, std::string_view name, std::string_view counter_unit) {
    ++last_track_;
    packet([&] {
        message(kDescriptor, [&] {
            number(kUuid, last_track_);
            text(kTrackName, name);
            if (parent != kNoTrack) {
                number(kParent, parent);
                number(kRank, rank_of(name));
            }
            if (counter_unit.empty()) {
                number(kChildOrdering, kOrderByRank);
            } else {
                message(kCounter, [&] { text(kUnitName, counter_unit); });
            }
        });
    });
    return last_track_;
}

template <class Fill>
void PerfettoWriter::event(EventType type, Track track, Time time, Fill fill) {
    if (track == kNoTrack) {
        return;
    }
    packet([&] {
        number(kTimestamp, time / 1ns);
        message(kEvent, [&] {
            number(kType, static_cast<uint64_t>(type));
            number(kTrack, track);
            fill();
        });
    });
}

void PerfettoWriter::describe(std::string_view name, Details details, const Arrows& arrows) {
    text(kEventName, name);
    for (const Detail& detail : details) {
        message(kAnnotation, [&] {
            text(kAnnotationName, detail.name);
            if (const auto* amount = std::get_if<uint64_t>(&detail.value)) {
                number(kUnsigned, *amount);
            } else if (const auto* bits = std::get_if<Detail::Hex>(&detail.value)) {
                number(kPointer, static_cast<uint64_t>(*bits));
            } else {
                text(kString, std::get<std::string_view>(detail.value));
            }
        });
    }
    for (const uint64_t arrow : arrows.leaving) {
        fixed(kFlow, arrow);
    }
    for (const uint64_t arrow : arrows.arriving) {
        fixed(kTerminatingFlow, arrow);
    }
}

template <class Fill>
void PerfettoWriter::packet(Fill fill) {
    size_ = 0;
    message(kPacket, [&] {
        number(kSequence, 1);
        fill();
    });
    file_.write({packet_.data(), size_});
}

/// The length comes first, and nearly always fits the one byte that is left for it.
template <class Fill>
void PerfettoWriter::message(unsigned field, Fill fill) {
    varint(key_of(field, kDelimited));
    const size_t start = ++size_;
    fill();
    const size_t length = size_ - start;
    if (length < 0x80) {
        packet_[start - 1] = static_cast<char>(length);
        return;
    }
    // The length is added at the end, and turned round to take that byte's place.
    std::memmove(&packet_[start - 1], &packet_[start], length);
    const size_t end = --size_;
    varint(length);
    std::rotate(packet_.data() + start - 1, packet_.data() + end, packet_.data() + size_);
}

inline void PerfettoWriter::number(unsigned field, uint64_t value) {
    char* const out = room_for(2 * kLongestVarint);
    size_ += put_varint(put_varint(out, key_of(field, kVarint)), value) - out;
}

inline void PerfettoWriter::fixed(unsigned field, uint64_t value) {
    varint(key_of(field, kFixed64));
    std::memcpy(room_for(sizeof value), &value, sizeof value);
    size_ += sizeof value;
}

inline void PerfettoWriter::text(unsigned field, std::string_view value) {
    char* const out = room_for(2 * kLongestVarint + value.size());
    char* const start = put_varint(put_varint(out, key_of(field, kDelimited)), value.size());
    size_ += std::ranges::copy(value, start).out - out;
}

inline void PerfettoWriter::varint(uint64_t value) {
    char* const out = room_for(kLongestVarint);
    size_ += put_varint(out, value) - out;
}

inline char* PerfettoWriter::room_for(size_t bytes) {
    if (size_ + bytes > packet_.size()) [[unlikely]] {
        packet_.resize(2 * (size_ + bytes));
    }
    return packet_.data() + size_;
}

}  // namespace maia::trace
