#include "models/network/frame.hpp"

#include <algorithm>
#include <array>
#include <boost/crc.hpp>
#include <cstring>

namespace maia {

namespace {

constexpr size_t kIp = kEthernetHeaderBytes;
constexpr size_t kUdp = kIp + 20;
constexpr size_t kBth = kUdp + 8;
constexpr size_t kIcrcBytes = 4;

constexpr uint16_t kRocePort = 4791;
constexpr uint16_t kFirstDynamicPort = 49152;

/// Queue pairs 0 and 1 are InfiniBand's own.
constexpr uint32_t kFirstQueuePair = 2;
constexpr uint32_t kQueuePairs = (1U << 24) - 1 - kFirstQueuePair;

/// Writes big-endian fields one after another.
class FrameWriter {
public:
    void put(uint64_t value, size_t size) {
        bytes.resize(bytes.size() + size);
        put_at(bytes.size() - size, value, size);
    }

    void put_at(size_t offset, uint64_t value, size_t size) {
        for (; size > 0; value >>= 8) {
            bytes[offset + --size] = static_cast<uint8_t>(value);
        }
    }

    std::vector<uint8_t> bytes;
};

/// Lengths and checksums are left zero.
void put_udp_headers(FrameWriter& out, const Packet& packet) {
    for (const uint16_t xpu : {packet.destination, packet.source}) {
        out.put(0x020000000000 | xpu, 6);
    }
    out.put(0x0800, 2);                          // IPv4
    out.put(0x45, 1);                            // version and header length
    out.put(packet.congested ? 0b11 : 0b10, 1);  // ECN
    out.put(0, 4);                               // length and identification
    out.put(0x4000, 2);                          // do not fragment
    out.put(64, 1);                              // time to live
    out.put(17, 1);                              // UDP
    out.put(0, 2);
    for (const uint32_t xpu : {packet.source, packet.destination}) {
        out.put(0x0a000001 | xpu << 8, 4);
    }
    out.put(kFirstDynamicPort + packet.entropy, 2);
    out.put(kRocePort, 2);
    out.put(0, 4);
}

void put_transport_headers(FrameWriter& out, const Packet& packet, unsigned padding) {
    out.put(static_cast<uint8_t>(packet.opcode), 1);
    out.put(padding << 4, 1);
    out.put(0xffff, 2);  // the default partition
    out.put((packet.congested ? 0x80 : 0) | (packet.was_congested ? 0x40 : 0), 1);
    out.put(kFirstQueuePair + packet.connection % kQueuePairs, 3);
    out.put(packet.is_answer() ? 0 : 0x80, 1);  // acknowledgement wanted
    out.put(packet.sequence, 3);
    if (packet.is_answer()) {
        out.put(static_cast<uint8_t>(packet.syndrome), 1);
        out.put(packet.sequence, 3);
        return;
    }
    out.put(packet.address, 8);
    out.put(packet.key, 4);
    if (packet.opcode == Packet::Opcode::kFetchAdd) {
        uint32_t amount = 0;
        std::memcpy(&amount, packet.data.span().data(), sizeof amount);
        out.put(amount, 8);
        out.put(0, 8);  // nothing to compare
    } else {
        out.put(packet.length, 4);
    }
}

uint16_t ip_checksum(std::span<const uint8_t> header) {
    uint32_t sum = 0;
    for (size_t at = 0; at < header.size(); at += 2) {
        sum += header[at] << 8 | header[at + 1];
        sum = (sum & 0xffff) + (sum >> 16);
    }
    return ~sum;
}

/// `frame` ends with room for it. What a switch may change on the way counts as all ones.
std::array<uint8_t, kIcrcBytes> icrc_of(std::span<const uint8_t> frame) {
    constexpr size_t kStart = kIp - 8;
    std::vector<uint8_t> covered(frame.begin(), frame.end() - kIcrcBytes);
    std::fill(&covered[kStart], &covered[kIp], 0xff);
    for (const size_t at : {kIp + 1, kIp + 8, kIp + 10, kIp + 11, kUdp + 6, kUdp + 7, kBth + 4}) {
        covered[at] = 0xff;
    }
    boost::crc_32_type crc;
    crc.process_bytes(&covered[kStart], covered.size() - kStart);
    const uint32_t sum = crc.checksum();
    return {static_cast<uint8_t>(sum), static_cast<uint8_t>(sum >> 8),
            static_cast<uint8_t>(sum >> 16), static_cast<uint8_t>(sum >> 24)};
}

}  // namespace

std::vector<uint8_t> frame_of(const Packet& packet) {
    const std::span<const uint8_t> data =
        packet.opcode == Packet::Opcode::kFetchAdd ? std::span<uint8_t>() : packet.data.span();
    const unsigned padding = -data.size() % 4;
    FrameWriter out;
    put_udp_headers(out, packet);
    put_transport_headers(out, packet, padding);
    out.bytes.insert(out.bytes.end(), data.begin(), data.end());
    out.put(0, padding + kIcrcBytes);

    const std::span<uint8_t> frame = out.bytes;
    out.put_at(kIp + 2, frame.size() - kIp, 2);
    out.put_at(kUdp + 4, frame.size() - kUdp, 2);
    out.put_at(kIp + 10, ip_checksum(frame.subspan(kIp, kUdp - kIp)), 2);
    std::ranges::copy(icrc_of(frame), frame.last(kIcrcBytes).begin());
    return std::move(out.bytes);
}

bool icrc_matches(std::span<const uint8_t> frame) {
    return std::ranges::equal(icrc_of(frame), frame.last(kIcrcBytes));
}

}  // namespace maia
