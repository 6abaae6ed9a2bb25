#include "platform/host/context.hpp"

#include <fmt/format.h>

namespace maia {

namespace {

constexpr uint32_t kCollectiveSemaphores = MAIA_USER_SEMAPHORES - MAIA_COLLECTIVE_SEMAPHORES;

maia_command memory_grant(Address address, uint64_t size) {
    return {.opcode = MAIA_COMMAND_GRANT, .grant = {address, size, address}};
}

maia_command memory_revocation(Address address, uint64_t size) {
    return {.opcode = MAIA_COMMAND_REVOKE, .revoke = {address, size}};
}

maia_command semaphore_grant(uint32_t first, uint32_t count) {
    return {.opcode = MAIA_COMMAND_GRANT_SEMAPHORES, .semaphores = {first, count}};
}

}  // namespace

Context::Context(std::vector<Driver*> drivers, uint16_t number)
    : drivers_(std::move(drivers)), number_(number) {
    for (Driver* driver : drivers_) {
        driver->run_jobs_in(number, [this, driver] { restore(*driver); });
    }
}

Address Context::allocate(Driver& owner, Address memory, uint64_t size) {
    const Address address = owner.allocate(memory, size);
    const uint64_t granted = (size + kAllocationUnit - 1) / kAllocationUnit * kAllocationUnit;
    try {
        tell_all(memory_grant(address, granted));
    } catch (const DriverError&) {
        tell_all(memory_revocation(address, granted));
        owner.free(address);
        throw;
    }
    memory_[address] = granted;
    return address;
}

void Context::free(Driver& owner, Address address) {
    if (const auto entry = memory_.extract(address)) {
        tell_all(memory_revocation(address, entry.mapped()));
    }
    owner.free(address);
}

uint32_t Context::allocate_semaphores(uint64_t count) {
    if (count == 0) {
        throw DriverError(DriverError::Kind::kInvalid,
                          "an allocation needs at least one semaphore");
    }
    const auto first = free_semaphores_.allocate(count);
    if (!first) {
        throw DriverError(DriverError::Kind::kNoMemory,
                          fmt::format("there is no room for {} semaphores: the largest gap is {}",
                                      count, free_semaphores_.largest_gap()));
    }
    tell_all(semaphore_grant(*first, count));
    semaphores_[*first] = count;
    return *first;
}

void Context::free_semaphores(uint64_t first) {
    const auto count = free_semaphores_.free(first);
    if (!count) {
        throw DriverError(DriverError::Kind::kInvalid,
                          fmt::format("no allocation of semaphores starts at {}", first));
    }
    semaphores_.erase(first);
    tell_all({.opcode = MAIA_COMMAND_REVOKE_SEMAPHORES,
              .semaphores = {static_cast<uint32_t>(first), static_cast<uint32_t>(*count)}});
}

uint32_t Context::collective_semaphores() {
    if (!semaphores_.contains(kCollectiveSemaphores)) {
        tell_all(semaphore_grant(kCollectiveSemaphores, MAIA_COLLECTIVE_SEMAPHORES));
        semaphores_[kCollectiveSemaphores] = MAIA_COLLECTIVE_SEMAPHORES;
    }
    return kCollectiveSemaphores;
}

void Context::restore(Driver& driver) const {
    const auto tell = [&](maia_command command) {
        command.context = number_;
        driver.tell(command);
    };
    tell({.opcode = MAIA_COMMAND_OPEN});
    for (const auto& [address, size] : memory_) {
        tell(memory_grant(address, size));
    }
    for (const auto& [first, count] : semaphores_) {
        tell(semaphore_grant(first, count));
    }
}

/// Record a grant after this, since an XPU that was reset is first told all that is on record.
void Context::tell_all(maia_command command) const {
    command.context = number_;
    for (Driver* driver : drivers_) {
        if (driver->info().protocol_version == MAIA_PROTOCOL_VERSION) {
            driver->tell(command);
        }
    }
    for (Driver* driver : drivers_) {
        driver->await_told();
    }
}

}  // namespace maia
