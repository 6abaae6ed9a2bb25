#include "platform/linux/qemu_proxy.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

enum class ProxyCommand : int32_t {
    kRamMap,
    kReply,
    kConfigurationWrite,
    kConfigurationRead,
    kBarWrite,
    kBarRead,
    kInterruptDescriptors,
    kReset,
};

struct ProxyHeader {
    ProxyCommand command;
    uint32_t padding;
    uint64_t size;
};

struct RamMapPayload {
    std::array<uint64_t, 8> addresses;
    std::array<uint64_t, 8> sizes;
    std::array<uint64_t, 8> offsets;
};

struct ConfigurationPayload {
    uint32_t offset;
    uint32_t value;
    uint32_t size;
};

struct BarPayload {
    uint64_t address;
    uint64_t value;
    uint32_t size;
};

/// So many lines fit the socket, whatever QEMU is doing.
constexpr size_t kMostUnanswered = 64;

/// The kernel closes the descriptors that come with the bytes. We have the RAM's already.
bool receive_exactly(FileDescriptor& socket, std::span<uint8_t> bytes) {
    while (!bytes.empty() && socket.is_open()) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(socket.number(), bytes.data(), bytes.size()));
        if (size > 0) {
            bytes = bytes.subspan(size);
        } else {
            socket.close();
        }
    }
    return socket.is_open();
}

RamMap ram_map_of(const RamMapPayload& payload) {
    RamMap map;
    for (size_t index = 0; index < payload.sizes.size() && payload.sizes[index] != 0; ++index) {
        map.push_back({payload.addresses[index], payload.sizes[index], payload.offsets[index]});
    }
    return map;
}

[[noreturn]] void fail_on_request(const ProxyHeader& header) {
    throw std::runtime_error(fmt::format(
        "QEMU's proxy device has sent what we do not understand: command {} of {} bytes",
        static_cast<int>(header.command), header.size));
}

ProxyAccess access_of(const ProxyHeader& header, uint64_t address, uint32_t size, uint64_t value) {
    using enum ProxyCommand;
    if (size == 0 || size > sizeof value) {
        fail_on_request(header);
    }
    const bool writes = header.command == kConfigurationWrite || header.command == kBarWrite;
    return {header.command == kConfigurationWrite || header.command == kConfigurationRead, address,
            size, writes ? std::optional(value) : std::nullopt};
}

}  // namespace

ProxyRequest receive_request(FileDescriptor& socket) {
    ProxyHeader header{};
    std::array<uint8_t, sizeof(RamMapPayload)> payload{};
    if (!receive_exactly(socket, writable_bytes_of(header))) {
        return {};
    }
    if (header.size > payload.size()) {
        fail_on_request(header);
    }
    if (!receive_exactly(socket, std::span(payload).first(header.size))) {
        return {};
    }
    switch (header.command) {
        case ProxyCommand::kRamMap: return ram_map_of(from_bytes<RamMapPayload>(payload));
        case ProxyCommand::kConfigurationWrite:
        case ProxyCommand::kConfigurationRead: {
            const auto access = from_bytes<ConfigurationPayload>(payload);
            return access_of(header, access.offset, access.size, access.value);
        }
        case ProxyCommand::kBarWrite:
        case ProxyCommand::kBarRead: {
            const auto access = from_bytes<BarPayload>(payload);
            return access_of(header, access.address, access.size, access.value);
        }
        case ProxyCommand::kInterruptDescriptors: return {};
        case ProxyCommand::kReset: return ProxyReset{};
        default: fail_on_request(header);
    }
}

void send_reply(const FileDescriptor& socket, uint64_t value) {
    const struct {
        ProxyHeader header;
        uint64_t value;
    } reply{{ProxyCommand::kReply, 0, sizeof value}, value};
    socket.send(text_of(bytes_of(reply)));
}

void InterruptSender::send(uint64_t address, uint32_t data) {
    held_.emplace(address, data);
    send_next();
}

void InterruptSender::watch(Poll& poll) {
    poll.watch(qtest_.number(), [this] {
        const size_t answers = std::ranges::count(qtest_.read_available(), '\n');
        unanswered_ -= std::min(answers, unanswered_);
        send_next();
    });
}

void InterruptSender::send_next() {
    for (; !held_.empty() && unanswered_ < kMostUnanswered; ++unanswered_) {
        const auto [address, data] = held_.extract(held_.begin()).value();
        qtest_.send(fmt::format("writel {:#x} {:#x}\n", address, data));
    }
}

}  // namespace maia
