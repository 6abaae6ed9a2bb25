#include "platform/report/capture.hpp"

#include "models/network/frame.hpp"
#include "platform/config/input_error.hpp"
#include "platform/host/bytes.hpp"

namespace maia {

namespace {

/// In the host's byte order, which readers tell from the magic number.
struct PcapHeader {
    uint32_t magic_for_nanoseconds = 0xa1b23c4d;
    uint16_t major_version = 2;
    uint16_t minor_version = 4;
    uint32_t unused[2] = {};
    uint32_t longest_frame = 65535;
    uint32_t link_type_ethernet = 1;
};

struct PcapRecord {
    uint32_t seconds;
    uint32_t nanoseconds;
    uint32_t stored_length;
    uint32_t length;
};

}  // namespace

Capture::Capture(const std::string& path)
    : file_(path, Place("--pcap")), listener_([this](const PacketSent& event) {
          frames_.push(event.time, frame_of(event.packet));
          write_until(now());
      }) {}

void Capture::finish() {
    write_until(kNever);
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    file_.commit();
}

void Capture::write_until(Time time) {
    if (!std::exchange(has_header_, true)) {
        const PcapHeader header;
        write(bytes_of(header));
    }
    for (Time sent = frames_.next_due(); sent < time; sent = frames_.next_due()) {
        const std::vector<uint8_t> frame = frames_.pop();
        const auto length = static_cast<uint32_t>(frame.size());
        const PcapRecord record{static_cast<uint32_t>(sent / 1s),
                                static_cast<uint32_t>(sent % 1s / 1ns), length, length};
        write(bytes_of(record));
        write(frame);
    }
}

/// It runs in a simulation thread, which no exception may leave.
void Capture::write(std::span<const uint8_t> bytes) {
    if (failure_) {
        return;
    }
    try {
        file_.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    } catch (const InputError&) {
        failure_ = std::current_exception();
    }
}

}  // namespace maia
