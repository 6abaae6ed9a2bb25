#include "platform/gdb/packets.hpp"

#include <fmt/format.h>

#include <charconv>

namespace maia::gdb {

namespace {

constexpr char kCtrlC = 3;
constexpr char kEscape = '}';
constexpr char kEscapeMask = 0x20;

std::optional<uint8_t> hex_byte(std::string_view digits) {
    uint8_t value = 0;
    const auto* const end = std::from_chars(digits.begin(), digits.end(), value, 16).ptr;
    return digits.size() == 2 && end == digits.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

PacketReader::Event PacketReader::take(char byte) {
    // No packet holds one, so whatever came before, a new packet starts here.
    if (byte == '$') {
        *this = {};
        part_ = Part::kBody;
        return Event::kNothing;
    }
    switch (part_) {
        case Part::kBetween:
            return byte == kCtrlC ? Event::kInterrupt
                   : byte == '-'  ? Event::kRejection
                                  : Event::kNothing;
        case Part::kBody:
            if (byte == '#') {
                part_ = Part::kChecksum;
                return Event::kNothing;
            }
            if (byte == kEscape) {
                part_ = Part::kEscaped;
            } else {
                append(byte);
            }
            break;
        case Part::kEscaped:
            part_ = Part::kBody;
            append(static_cast<char>(byte ^ kEscapeMask));
            break;
        case Part::kChecksum:
            checksum_ += byte;
            if (checksum_.size() < 2) {
                return Event::kNothing;
            }
            part_ = Part::kBetween;
            return hex_byte(checksum_) == sum_ && !is_too_long_ ? Event::kPacket : Event::kDamaged;
    }
    sum_ += byte;
    return Event::kNothing;
}

void PacketReader::append(char byte) {
    is_too_long_ = packet_.size() == kLargestPacket;
    if (!is_too_long_) {
        packet_ += byte;
    }
}

std::string frame(std::string_view body) {
    std::string escaped;
    for (const char byte : body) {
        if (std::string_view("$#}*").find(byte) != std::string_view::npos) {
            escaped += {kEscape, static_cast<char>(byte ^ kEscapeMask)};
        } else {
            escaped += byte;
        }
    }
    uint8_t sum = 0;
    for (const char byte : escaped) {
        sum += byte;
    }
    return fmt::format("${}#{:02x}", escaped, sum);
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string digits;
    for (const unsigned char byte : bytes) {
        digits += {kDigits[byte / 16], kDigits[byte % 16]};
    }
    return digits;
}

std::string from_hex(std::string_view digits) {
    std::string bytes;
    for (size_t at = 0; at < digits.size(); at += 2) {
        const std::optional<uint8_t> byte = hex_byte(digits.substr(at, 2));
        if (!byte) {
            throw Malformed{};
        }
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

bool Arguments::skip(std::string_view prefix) {
    const bool is_next = text_.starts_with(prefix);
    text_.remove_prefix(is_next ? prefix.size() : 0);
    return is_next;
}

void Arguments::expect(std::string_view prefix) {
    if (!skip(prefix)) {
        throw Malformed{};
    }
}

uint64_t Arguments::number() {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text_.begin(), text_.end(), value, 16);
    if (error != std::errc{}) {
        throw Malformed{};
    }
    text_ = {end, text_.end()};
    return value;
}

uint64_t Arguments::number_after(std::string_view prefix) {
    expect(prefix);
    return number();
}

}  // namespace maia::gdb
