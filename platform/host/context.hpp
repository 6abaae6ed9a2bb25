// An application's share of the node: its memory and semaphores, which every XPU is told to grant
// it. Its jobs run in a hardware context, and can touch nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "platform/host/allocator.hpp"
#include "platform/host/driver.hpp"

namespace maia {

/// Each call waits, and throws, as the drivers' calls do.
class Context {
public:
    /// From now on the drivers run their jobs in this context, so it must last as long as they do.
    Context(std::vector<Driver*> drivers, uint16_t number);

    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    /// As the calls of the driver that owns the memory.
    Address allocate(Driver& owner, Address memory, uint64_t size);
    void free(Driver& owner, Address address);

    /// Returns the first of `count` numbers, which count 0 in every synchronizer.
    uint32_t allocate_semaphores(uint64_t count);
    void free_semaphores(uint64_t first);

    /// The first of those that its collectives use.
    uint32_t collective_semaphores();

private:
    void restore(Driver& driver) const;
    void tell_all(maia_command command) const;

    std::vector<Driver*> drivers_;
    uint16_t number_;
    Allocator free_semaphores_{0, MAIA_USER_SEMAPHORES - MAIA_COLLECTIVE_SEMAPHORES, 1};
    std::map<Address, uint64_t> memory_;  ///< Sizes by their start, in both.
    std::map<uint32_t, uint32_t> semaphores_;
};

}  // namespace maia
