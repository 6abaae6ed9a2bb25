// The order that one synchronizer gives: it keeps each count as the signals that make it up. It
// goes by accesses to the registers alone, so RTL may stand in for the model. Free of SystemC.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>

#include "platform/check/clocks.hpp"
#include "platform/check/register_map.hpp"

namespace maia {

class SyncOrder {
public:
    explicit SyncOrder(Actors& actors) : actors_(actors) {}

    void signal(unsigned semaphore, uint32_t amount, Stamp stamp);
    void set(unsigned semaphore, uint32_t count, Stamp stamp);

    /// The taker follows the signals that it consumes, which are the oldest.
    void take(unsigned semaphore, uint64_t amount, Actor& taker);

    /// Who has seen that count follows the oldest signals that make it up.
    void observe(unsigned semaphore, uint64_t count, Actor& observer);

    /// For any register but a semaphore's.
    void write(uint64_t offset, uint32_t value);
    void read(uint64_t offset, uint32_t value, Actor& reader);

    /// For a core that the synchronizer's interrupt has reached.
    void interrupt(Actor& core) { read(MAIA_SYNC__INTR_STATE, enabled_, core); }

private:
    struct Signal {
        uint64_t amount;
        Stamp stamp;
    };

    struct Semaphore {
        uint64_t count = 0;
        std::deque<Signal> signals;
        Actor* overflow = nullptr;  ///< Stands for the signals that are too many to keep apart.
    };

    struct Threshold {
        uint32_t control = 0;
        uint32_t count = 0;
    };

    struct Barrier {
        uint32_t control = 0;
        Actor* actor = nullptr;
        Stamp opening;
    };

    void append(unsigned number, uint64_t amount, Stamp stamp);
    void open_barriers();

    Actors& actors_;
    std::unordered_map<unsigned, Semaphore> semaphores_;
    std::array<Threshold, MAIA_SYNC__THRESHOLD__CONTROL_COUNT> thresholds_{};
    std::array<Barrier, MAIA_SYNC__BARRIER__CONTROL_COUNT> barriers_{};
    uint32_t enabled_ = 0;
};

}  // namespace maia
