// A fixture that feeds command queues as firmware does: through a ring and the doorbell.
#pragma once

#include <maia/regs/descriptor.h>
#include <maia/regs/queue.h>
#include <maia/regs/sync.h>

#include <cstdint>
#include <map>
#include <vector>

#include "models/common/queue_events.hpp"
#include "tests/support/bench.hpp"

namespace maia {

using Bytes = std::vector<uint8_t>;

/// No two neighbouring bytes, words or pages of it are alike.
inline Bytes sample_bytes(size_t size) {
    Bytes bytes(size);
    uint8_t* const data = bytes.data();
    for (size_t index = 0; index < size; ++index) {
        data[index] = static_cast<uint8_t>(1 + index % 251);
    }
    return bytes;
}

inline maia_descriptor copy_of(Address from, Address to, uint32_t bytes) {
    return {.opcode = MAIA_OPCODE_COPY,
            .element_size = 1,
            .shape = {1, 1, 1, bytes},
            .source = {from, {0, 0, 0, 1}},
            .destination = {to, {0, 0, 0, 1}}};
}

inline Address sram_of(Unit unit) {
    return maia_unit_base(unit) + MAIA_SRAM_OFFSET;
}

inline Address sync_of(Unit unit) {
    return maia_unit_base(unit) + MAIA_SYNC_OFFSET;
}

inline Address queue_of(Unit unit) {
    return maia_unit_base(unit) + MAIA_QUEUE_OFFSET(MAIA_ENGINE_DMA);
}

/// Each queue's ring lies at the start of its unit's SRAM, so data goes from kData on.
class QueueBench : public Bench {
protected:
    static constexpr uint32_t kRingEntries = 8;
    static constexpr Address kData = 0x10000;

    void submit(Unit unit, const maia_descriptor& descriptor) {
        const uint32_t tail = read(queue_of(unit) + MAIA_QUEUE__DOORBELL);
        write<uint64_t>(queue_of(unit) + MAIA_QUEUE__RING_BASE, sram_of(unit));
        write(queue_of(unit) + MAIA_QUEUE__RING_ENTRIES, kRingEntries);
        write<maia_descriptor>(sram_of(unit) + tail % kRingEntries * sizeof descriptor, descriptor);
        write(queue_of(unit) + MAIA_QUEUE__DOORBELL, tail + 1);
    }

    uint32_t completed(Unit unit) { return read(queue_of(unit) + MAIA_QUEUE__HEAD); }

    uint32_t error_of(Unit unit) {
        return (read(queue_of(unit) + MAIA_QUEUE__STATUS) & MAIA_QUEUE__STATUS__ERROR_bm) >>
               MAIA_QUEUE__STATUS__ERROR_bp;
    }

    uint32_t count_of(Handle semaphore) {
        return read(sync_of(maia_handle_unit(semaphore)) +
                    MAIA_SYNC__COUNT(maia_handle_number(semaphore)));
    }

    void signal(Handle semaphore, uint32_t amount) {
        write(sync_of(maia_handle_unit(semaphore)) + MAIA_SYNC__ADD(maia_handle_number(semaphore)),
              amount);
    }

    void put(Address address, const Bytes& bytes) {
        in_thread([&] { EXPECT_TRUE(master->debug_write(address, bytes)); });
    }

    Bytes get(Address address, size_t size) {
        Bytes bytes(size);
        in_thread([&] { EXPECT_TRUE(master->debug_read(address, bytes)); });
        return bytes;
    }

    /// Seconds from the start to the completion of the unit's latest descriptor.
    double seconds_taken(Unit unit) {
        return std::chrono::duration<double>(finished_.at(unit) - started_.at(unit)).count();
    }

private:
    std::map<Unit, Time> started_;
    std::map<Unit, Time> finished_;
    Listener<QueueProgress> progress_listener_{[this](const QueueProgress& event) {
        if (event.step == QueueProgress::Step::kStarted) {
            started_[event.queue.unit] = event.time;
        } else if (event.step == QueueProgress::Step::kCompleted) {
            finished_[event.queue.unit] = event.time;
        }
    }};
};

}  // namespace maia
