// All that a hart remembers, apart from its RAM, as plain fields. The defaults are the reset
// values. Whatever else a hart holds is a cache that can be dropped at any time.

#pragma once

#include <array>
#include <cstdint>

#include "models/cpu/pmp.hpp"
#include "models/cpu/privileged.hpp"
#include "models/cpu/soft_float.hpp"
#include "models/cpu/trap_loop.hpp"

namespace maia::riscv {

/// The values of `mstatus.FS`.
enum class FloatStatus : uint8_t { kOff, kInitial, kClean, kDirty };

/// The writable fields of `mstatus`.
struct Status {
    bool mie = false;
    bool mpie = false;
    Privilege mpp = Privilege::kUser;
    FloatStatus fs = FloatStatus::kOff;
    bool mprv = false;
    bool tw = false;
};

/// What `lr` leaves for `sc`. A width of zero means that there is no reservation.
struct Reservation {
    uint64_t address = 0;
    uint64_t value = 0;
    uint8_t width = 0;

    bool operator==(const Reservation&) const = default;
};

struct HartState {
    /// The slot after x31, which takes the results meant for x0.
    static constexpr uint8_t kDiscard = 32;

    std::array<uint64_t, kDiscard + 1> x{};
    std::array<uint64_t, 32> f{};
    uint64_t pc = 0;
    Privilege privilege = Privilege::kMachine;
    uint8_t fflags = 0;
    uint8_t frm = 0;

    Status status;
    uint64_t mie = 0;
    uint64_t mtvec = 0;
    uint64_t mscratch = 0;
    uint64_t mepc = 0;
    uint64_t mcause = 0;
    uint64_t mtval = 0;
    uint8_t mcounteren = 0;
    uint8_t mcountinhibit = 0;
    /// A counter reads as its base while inhibited, else as its base plus `clock` or `retired`.
    uint64_t mcycle_base = 0;
    uint64_t minstret_base = 0;
    Pmp pmp;
    Reservation reservation;

    /// Cycles and retired instructions since power-on. Software cannot change these two.
    uint64_t clock = 0;
    uint64_t retired = 0;
    bool asleep = false;
    TrapLoop trap_loop;

    /// The privilege that loads and stores have.
    Privilege data_privilege() const { return status.mprv ? status.mpp : privilege; }
};

}  // namespace maia::riscv
