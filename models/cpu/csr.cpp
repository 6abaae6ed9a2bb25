#include "models/cpu/csr.hpp"

#include <string_view>

namespace maia::riscv {
namespace {

using enum Csr;

// The positions of fields in mstatus, fcsr, and mcounteren or mcountinhibit.
constexpr int kMieAt = 3;
constexpr int kMpieAt = 7;
constexpr int kMppAt = 11;
constexpr int kFsAt = 13;
constexpr int kMprvAt = 17;
constexpr int kTwAt = 21;
constexpr int kUxlAt = 32;
constexpr int kSdAt = 63;
constexpr int kFrmAt = 5;
constexpr uint8_t kCycleBit = 1 << 0;
constexpr uint8_t kTimeBit = 1 << 1;
constexpr uint8_t kInstretBit = 1 << 2;

constexpr uint64_t kXlen64 = 2;
constexpr unsigned kCounters = 32;
constexpr unsigned kEventCounters = 29;
constexpr unsigned kTriggerCsrs = 6;   // tselect, tdata1 to tdata3, tinfo, tcontrol
constexpr unsigned kIdentityCsrs = 5;  // mvendorid, marchid, mimpid, mhartid, mconfigptr

constexpr uint64_t kInterrupts = interrupt_bit(Cause::kSoftwareInterrupt) |
                                 interrupt_bit(Cause::kTimerInterrupt) |
                                 interrupt_bit(Cause::kExternalInterrupt);

constexpr uint64_t misa(std::string_view extensions) {
    uint64_t value = kXlen64 << 62;
    for (const char letter : extensions) {
        value |= uint64_t{1} << (letter - 'A');
    }
    return value;
}

/// Large for a CSR before `first`.
unsigned index_from(Csr first, Csr csr) {
    return static_cast<unsigned>(csr) - static_cast<unsigned>(first);
}

bool reads_as_zero(Csr csr) {
    return csr == kMenvcfg || index_from(kTselect, csr) < kTriggerCsrs ||
           index_from(kMvendorid, csr) < kIdentityCsrs ||
           index_from(kMhpmevent3, csr) < kEventCounters ||
           index_from(kMhpmcounter3, csr) < kEventCounters ||
           index_from(kHpmcounter3, csr) < kEventCounters;
}

bool is_float_csr(Csr csr) {
    return csr >= kFflags && csr <= kFcsr;
}

uint64_t pack(const Status& status) {
    const auto at = [](auto field, int bit) { return static_cast<uint64_t>(field) << bit; };
    return at(status.mie, kMieAt) | at(status.mpie, kMpieAt) | at(status.mpp, kMppAt) |
           at(status.fs, kFsAt) | at(status.mprv, kMprvAt) | at(status.tw, kTwAt) |
           at(kXlen64, kUxlAt) | at(status.fs == FloatStatus::kDirty, kSdAt);
}

Status unpack(uint64_t value) {
    const auto flag = [value](int bit) { return (value >> bit & 1) != 0; };
    return {.mie = flag(kMieAt),
            .mpie = flag(kMpieAt),
            .mpp = (value >> kMppAt & 3) == 3 ? Privilege::kMachine : Privilege::kUser,
            .fs = static_cast<FloatStatus>(value >> kFsAt & 3),
            .mprv = flag(kMprvAt),
            .tw = flag(kTwAt)};
}

/// What a counter adds to its base, once `ahead` more instructions have retired.
uint64_t cycles(const HartState& state, uint64_t ahead) {
    return (state.mcountinhibit & kCycleBit) != 0 ? 0 : state.clock + ahead;
}

uint64_t instructions(const HartState& state, uint64_t ahead) {
    return (state.mcountinhibit & kInstretBit) != 0 ? 0 : state.retired + ahead;
}

void write_mcountinhibit(HartState& state, uint64_t value) {
    const uint64_t mcycle = state.mcycle_base + cycles(state, 1);
    const uint64_t minstret = state.minstret_base + instructions(state, 1);
    state.mcountinhibit = value & (kCycleBit | kInstretBit);
    write_csr(state, kMcycle, mcycle);
    write_csr(state, kMinstret, minstret);
}

/// The first of the eight entries that pmpcfg0 or pmpcfg2 configures.
unsigned first_entry(Csr csr) {
    return 4 * index_from(kPmpcfg0, csr);
}

uint64_t read_pmpcfg(const Pmp& pmp, Csr csr) {
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; ++i) {
        value |= uint64_t{pmp.configs[first_entry(csr) + i]} << 8 * i;
    }
    return value;
}

void write_pmpcfg(Pmp& pmp, Csr csr, uint64_t value) {
    for (unsigned i = 0; i < 8; ++i) {
        pmp.write_config(first_entry(csr) + i, value >> 8 * i);
    }
}

}  // namespace

bool may_access(const HartState& state, Csr csr, bool writing) {
    // A CSR's number says whether it is read-only, and the least privilege that reaches it.
    const auto number = static_cast<unsigned>(csr);
    if ((writing && number >> 10 == 3) ||
        (number >> 8 & 3) > static_cast<unsigned>(state.privilege)) {
        return false;
    }
    if (const unsigned counter = index_from(kCycle, csr); counter < kCounters) {
        return state.privilege == Privilege::kMachine || (state.mcounteren >> counter & 1) != 0;
    }
    return !is_float_csr(csr) || state.status.fs != FloatStatus::kOff;
}

std::optional<uint64_t> read_csr(const HartState& state, Csr csr) {
    switch (csr) {
        case kFflags: return state.fflags;
        case kFrm: return state.frm;
        case kFcsr: return state.frm << kFrmAt | state.fflags;
        case kMstatus: return pack(state.status);
        case kMisa: return misa("IMAFDCU");
        case kMie: return state.mie;
        case kMtvec: return state.mtvec;
        case kMcounteren: return state.mcounteren;
        case kMcountinhibit: return state.mcountinhibit;
        case kMscratch: return state.mscratch;
        case kMepc: return state.mepc;
        case kMcause: return state.mcause;
        case kMtval: return state.mtval;
        case kPmpcfg0:
        case kPmpcfg2: return read_pmpcfg(state.pmp, csr);
        case kCycle:
        case kMcycle: return state.mcycle_base + cycles(state, 0);
        case kInstret:
        case kMinstret: return state.minstret_base + instructions(state, 0);
        default: break;
    }
    if (const unsigned entry = index_from(kPmpaddr0, csr); entry < Pmp::kEntries) {
        return state.pmp.addresses[entry];
    }
    return reads_as_zero(csr) ? std::optional<uint64_t>(0) : std::nullopt;
}

void write_csr(HartState& state, Csr csr, uint64_t value) {
    switch (csr) {
        case kFflags: state.fflags = value % (1 << kFrmAt); break;
        case kFrm: state.frm = value & 7; break;
        case kFcsr:
            write_csr(state, kFflags, value);
            write_csr(state, kFrm, value >> kFrmAt);
            break;
        case kMstatus: state.status = unpack(value); break;
        case kMie: state.mie = value & kInterrupts; break;
        case kMtvec: state.mtvec = (value & 3) < 2 ? value : state.mtvec; break;
        case kMcounteren: state.mcounteren = value & (kCycleBit | kTimeBit | kInstretBit); break;
        case kMcountinhibit: write_mcountinhibit(state, value); break;
        case kMscratch: state.mscratch = value; break;
        case kMepc: state.mepc = value & ~uint64_t{1}; break;
        case kMcause: state.mcause = value; break;
        case kMtval: state.mtval = value; break;
        case kPmpcfg0:
        case kPmpcfg2: write_pmpcfg(state.pmp, csr, value); break;
        case kMcycle: state.mcycle_base = value - cycles(state, 1); break;
        case kMinstret: state.minstret_base = value - instructions(state, 1); break;
        default:
            if (const unsigned entry = index_from(kPmpaddr0, csr); entry < Pmp::kEntries) {
                state.pmp.write_address(entry, value);
            }
    }
    if (is_float_csr(csr)) {
        state.status.fs = FloatStatus::kDirty;
    }
}

bool is_pmp_csr(Csr csr) {
    return csr == kPmpcfg0 || csr == kPmpcfg2 || index_from(kPmpaddr0, csr) < Pmp::kEntries;
}

bool is_volatile_csr(Csr csr) {
    return csr == kMip || index_from(kCycle, csr) < kCounters ||
           index_from(kMcycle, csr) < kCounters;
}

}  // namespace maia::riscv
