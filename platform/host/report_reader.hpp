// The host's end of one XPU's log of reports. It passes what it reads on as probe events.
#pragma once

#include <cstdint>
#include <functional>

#include "platform/host/pci_device.hpp"

namespace maia {

class ReportReader {
public:
    explicit ReportReader(PciDevice& device);

    ReportReader(const ReportReader&) = delete;
    ReportReader& operator=(const ReportReader&) = delete;

    /// Reads what is in the log already, and from then on at each interrupt.
    void start();

    /// Reads the log now, and waits for that.
    void collect();

    /// For when the run has ended, and time can no longer move.
    void collect_last();

    void declare_state(State& state);

private:
    using Read = std::function<uint32_t(uint64_t offset)>;

    void read_log(const Read& read);

    PciDevice& device_;
    uint32_t head_ = 0;
    uint32_t dropped_ = 0;
};

}  // namespace maia
