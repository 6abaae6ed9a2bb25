// What the built-in host does that no model sees, as probe events. Free of SystemC.
#pragma once

#include <cstdint>
#include <span>

#include "models/common/initiator.hpp"

namespace maia {

/// Who makes the host's accesses to its own memory.
inline const Initiator kHostInitiator{.name = "the host", .kind = Initiator::Kind::kHost};

/// It is all zeros.
struct MemoryAllocated {
    Address address;
    uint64_t size;
};

/// The host has written to a device. The write leaves when time next moves.
struct HostWritePosted {};

/// A job's completion has reached the driver. `job` is only an identity.
struct JobEnded {
    const void* job;
    Handle queue;
    bool is_done;
};

/// The driver has told its user so.
struct JobAwaited {
    const void* job;
};

/// An application is about to launch the kernel in this ELF file.
struct KernelAnnounced {
    std::span<const uint8_t> file;
};

}  // namespace maia
