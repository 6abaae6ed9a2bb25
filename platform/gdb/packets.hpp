// The framing and the number formats of GDB's remote protocol. Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace maia::gdb {

/// The most bytes between a packet's `$` and `#` that we take, and that a client may ask for.
constexpr size_t kLargestPacket = 0x10000;

/// Finds packets in a stream of any bytes, in bounded memory.
class PacketReader {
public:
    enum class Event {
        kNothing,
        kPacket,     ///< See `packet`.
        kDamaged,    ///< A packet with a wrong checksum, or one that is too long.
        kInterrupt,  ///< Ctrl-C.
        kRejection,  ///< The client wants our last packet again.
    };

    Event take(char byte);

    /// The last packet, with its escapes undone.
    const std::string& packet() const { return packet_; }

private:
    enum class Part { kBetween, kBody, kEscaped, kChecksum };

    void append(char byte);

    Part part_ = Part::kBetween;
    std::string packet_;
    std::string checksum_;
    uint8_t sum_ = 0;
    bool is_too_long_ = false;
};

/// The bytes that carry `body`, which may hold any.
std::string frame(std::string_view body);

std::string to_hex(std::string_view bytes);

/// Thrown by whatever reads a packet that is not as the protocol has it.
struct Malformed {};

std::string from_hex(std::string_view digits);

/// Reads the arguments of a packet from left to right.
class Arguments {
public:
    explicit Arguments(std::string_view text) : text_(text) {}

    bool empty() const { return text_.empty(); }
    std::string_view rest() const { return text_; }

    /// Passes over `prefix`, if that comes next.
    bool skip(std::string_view prefix);
    void expect(std::string_view prefix);

    /// Hexadecimal, and of at most 64 bits.
    uint64_t number();
    uint64_t number_after(std::string_view prefix);

private:
    std::string_view text_;
};

}  // namespace maia::gdb
