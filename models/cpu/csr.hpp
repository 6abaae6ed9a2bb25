// The control and status registers, as views of a hart's state.

#pragma once

#include <cstdint>
#include <optional>

#include "models/cpu/hart_state.hpp"

namespace maia::riscv {

/// A name that ends in a digit is the first of a run.
enum class Csr : uint16_t {
    kFflags = 0x001,
    kFrm = 0x002,
    kFcsr = 0x003,
    kMstatus = 0x300,
    kMisa = 0x301,
    kMie = 0x304,
    kMtvec = 0x305,
    kMcounteren = 0x306,
    kMenvcfg = 0x30a,
    kMcountinhibit = 0x320,
    kMhpmevent3 = 0x323,
    kMscratch = 0x340,
    kMepc = 0x341,
    kMcause = 0x342,
    kMtval = 0x343,
    kMip = 0x344,
    kPmpcfg0 = 0x3a0,
    kPmpcfg2 = 0x3a2,
    kPmpaddr0 = 0x3b0,
    kTselect = 0x7a0,
    kMcycle = 0xb00,
    kMinstret = 0xb02,
    kMhpmcounter3 = 0xb03,
    kCycle = 0xc00,
    kTime = 0xc01,
    kInstret = 0xc02,
    kHpmcounter3 = 0xc03,
    kMvendorid = 0xf11,
};

/// Whether the hart may read, or read and write, such a CSR in its present state.
bool may_access(const HartState& state, Csr csr, bool writing);

/// Nothing for a CSR that is absent, or that is not part of the state: `mip` and `time`.
std::optional<uint64_t> read_csr(const HartState& state, Csr csr);

/// Writes as an instruction that is about to retire does. Fields that are not writable stay.
void write_csr(HartState& state, Csr csr, uint64_t value);

bool is_pmp_csr(Csr csr);

/// Whether it changes without being written: a counter, or `mip`.
bool is_volatile_csr(Csr csr);

}  // namespace maia::riscv
