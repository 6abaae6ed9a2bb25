// Writes every packet that an XPU sends to a pcap file, with simulated time in nanoseconds.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "models/common/probe.hpp"
#include "models/common/timed_queue.hpp"
#include "models/network/nic.hpp"
#include "platform/config/files.hpp"

namespace maia {

class Capture {
public:
    /// Checks that the file could be written, and touches nothing. Throws InputError.
    explicit Capture(const std::string& path);

    const std::filesystem::path& target() const { return file_.target(); }

    /// Replaces the file. Throws InputError if any of it could not be written.
    void finish();

private:
    void write_until(Time time);
    void write(std::span<const uint8_t> bytes);

    OutputFile file_;
    bool has_header_ = false;
    std::exception_ptr failure_;

    /// NICs announce packets a little ahead, and a capture must be in order of time.
    TimedQueue<std::vector<uint8_t>> frames_;
    Listener<PacketSent> listener_;
};

}  // namespace maia
