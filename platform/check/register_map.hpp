// Which block of a unit a register's global address belongs to. Free of SystemC.
#pragma once

#include <maia/regs/queue.h>
#include <maia/regs/sync.h>

#include <optional>

#include "models/common/access_events.hpp"

namespace maia {

/// The offset of `address` in the block of that size at `offset` in a device, cluster, tile or die.
inline std::optional<uint64_t> offset_in_block(Address address, Address offset, uint64_t size) {
    const uint64_t within = address % MAIA_UNIT_SIZE - offset;
    return within < size && maia_is_xpu_address(address) &&
                   maia_unit_group(maia_unit_at(address)) <= MAIA_MAX_CLUSTERS
               ? std::optional(within)
               : std::nullopt;
}

struct QueueRegister {
    Handle queue;
    uint64_t offset;
};

inline std::optional<QueueRegister> queue_register_at(Address address) {
    constexpr uint64_t kSpacing = MAIA_QUEUE_OFFSET(1) - MAIA_QUEUE_OFFSET(0);
    const auto within =
        offset_in_block(address, MAIA_QUEUE_OFFSET(0), (MAIA_ENGINE_TVP + 1) * kSpacing);
    const Unit unit = maia_unit_at(address);
    const bool is_memory_die =
        maia_unit_group(unit) == 0 && unit >= maia_memory_unit(maia_unit_xpu(unit), 0);
    if (!within || is_memory_die) {
        return std::nullopt;
    }
    return QueueRegister{maia_handle(unit, *within / kSpacing), *within % kSpacing};
}

inline Address queue_registers(Handle queue) {
    return maia_unit_base(maia_handle_unit(queue)) + MAIA_QUEUE_OFFSET(maia_handle_number(queue));
}

inline Address sync_registers(Unit unit) {
    return maia_unit_base(unit) + MAIA_SYNC_OFFSET;
}

struct SemaphoreAccess {
    enum class Kind { kSignal, kTake, kLook, kSet };

    Kind kind;
    Handle semaphore;
    uint32_t amount;  ///< For a look, the count.
};

/// What the access did to a semaphore, if anything. A TAKE_ONE that found none is a take of 0.
inline std::optional<SemaphoreAccess> semaphore_access_of(const RegisterAccessed& access) {
    using enum SemaphoreAccess::Kind;
    const auto within = offset_in_block(access.address, MAIA_SYNC_OFFSET, MAIA_SYNC_SIZE);
    const bool writes = access.direction == Direction::kWrite;
    const std::pair<uint64_t, SemaphoreAccess::Kind> arrays[]{
        {MAIA_SYNC__COUNT(0), writes ? kSet : kLook},
        {writes ? MAIA_SYNC__TAKE(0) : MAIA_SYNC__TAKE_ONE(0), kTake},
        {MAIA_SYNC__ADD(0), kSignal}};
    for (const auto& [first, kind] : arrays) {
        if (const uint64_t number = (within.value_or(0) - first) / sizeof(uint32_t);
            number < MAIA_SYNC__COUNT_COUNT) {
            return SemaphoreAccess{kind, maia_handle(maia_unit_at(access.address), number),
                                   static_cast<uint32_t>(access.value)};
        }
    }
    return std::nullopt;
}

}  // namespace maia
