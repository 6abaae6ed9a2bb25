// Counting semaphores, with thresholds and barriers on top. It keeps no list of waiters: they hear
// the wake line, and come back through the registers.
#pragma once

#include <cstdint>

#include "models/common/peripheral.hpp"
#include "regs/sync.hpp"

namespace maia {

struct SemaphoreChanged {
    Time time;
    Handle semaphore;
    uint32_t count;
};

class Synchronizer : public InterruptingPeripheral<regs::Sync> {
public:
    /// The wake line: names each semaphore whose count has gone up.
    PulseOut<Handle> semaphore_rose;

    Synchronizer(const sc_module_name& name, Unit unit);

    Unit unit() const { return unit_; }

private:
    void drive_outputs() override;

    void add(unsigned semaphore);
    bool try_add(unsigned semaphore, uint64_t amount);
    bool try_take(unsigned semaphore, uint64_t amount);
    void announce(unsigned semaphore, bool rose);

    void configure_barrier();
    void open_barriers();

    Unit unit_;
};

}  // namespace maia
