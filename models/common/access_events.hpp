// What cores, engines and hosts do on the bus. A core's use of its own RAM, its fetches and a
// debugger's accesses are left out. Free of SystemC.
//
// An event follows an access that has succeeded. An access to another XPU makes two: one as it sets
// out, and one from that XPU's transport as it lands, which names the `origin`.
#pragma once

#include <cstdint>

#include "models/common/initiator.hpp"
#include "models/common/time.hpp"

namespace maia {

/// Made whether or not DMI was used. A host address is the one after translation.
struct MemoryAccessed {
    Time time;
    const Initiator& initiator;
    Direction direction;
    Address address;
    uint64_t size;
};

/// An address below MAIA_PRIVATE_SIZE is in the initiator's private system.
struct RegisterAccessed {
    Time time;
    const Initiator& initiator;
    Direction direction;
    Address address;
    uint64_t size;
    uint64_t value;  ///< The first 8 bytes.
};

/// By the address map: whatever is not a ROM, a RAM, a mailbox, an SRAM, HBM or the host's.
constexpr bool is_register(Address address) {
    if (address < MAIA_XPU_BASE) {
        return address < MAIA_ROM_BASE;
    }
    const Address offset = address % MAIA_UNIT_SIZE;
    return address % MAIA_XPU_SIZE < MAIA_HBM_OFFSET && offset < MAIA_SRAM_OFFSET &&
           offset - MAIA_MAILBOX_OFFSET >= MAIA_MAILBOX_SIZE;
}

}  // namespace maia
