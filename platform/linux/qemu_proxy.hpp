// The two protocols by which QEMU reaches a PCI device in another process: that of its proxy
// device, and qtest for the interrupts, which the proxy delivers only under KVM.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "platform/linux/descriptor.hpp"

namespace maia {

/// A piece of the guest's RAM, and where the guest has it.
struct RamRegion {
    uint64_t address;
    uint64_t size;
    uint64_t offset;

    bool operator==(const RamRegion&) const = default;
};

/// Replaces the last one, and takes no reply.
using RamMap = std::vector<RamRegion>;

struct ProxyAccess {
    bool is_configuration;
    uint64_t address;
    unsigned size;  ///< 1 to 8.
    std::optional<uint64_t> written;
};

/// Of the bus that the device is on.
struct ProxyReset {};

using ProxyRequest = std::variant<std::monostate, RamMap, ProxyAccess, ProxyReset>;

/// Waits for a request. It is empty if there is nothing to do, or QEMU has gone; then the socket is
/// closed. Throws std::runtime_error at what is no request.
ProxyRequest receive_request(FileDescriptor& socket);

void send_reply(const FileDescriptor& socket, uint64_t value);

/// It never waits for QEMU, which may be waiting for us. Like messages that are held up merge, as
/// they would in the interrupt controller.
class InterruptSender {
public:
    explicit InterruptSender(FileDescriptor& qtest) : qtest_(qtest) {}

    void send(uint64_t address, uint32_t data);
    void watch(Poll& poll);

private:
    void send_next();

    FileDescriptor& qtest_;
    std::set<std::pair<uint64_t, uint32_t>> held_;
    size_t unanswered_ = 0;
};

}  // namespace maia
