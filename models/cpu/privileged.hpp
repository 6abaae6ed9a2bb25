// The vocabulary of the RISC-V privileged architecture, for a hart with machine and user modes.

#pragma once

#include <cstdint>
#include <string_view>

namespace maia::riscv {

enum class Privilege : uint8_t { kUser = 0, kMachine = 3 };

/// What an access needs, as in a PMP entry's R, W and X bits.
enum class Permission : uint8_t { kRead = 1, kWrite = 2, kReadWrite = 3, kExecute = 4 };

inline constexpr uint64_t kInterruptCause = uint64_t{1} << 63;

/// The values of `mcause`.
enum class Cause : uint64_t {
    kFetchFault = 1,
    kIllegalInstruction = 2,
    kBreakpoint = 3,
    kMisalignedLoad = 4,
    kLoadFault = 5,
    kMisalignedStore = 6,
    kStoreFault = 7,
    kUserCall = 8,
    kMachineCall = 11,
    kSoftwareInterrupt = kInterruptCause | 3,
    kTimerInterrupt = kInterruptCause | 7,
    kExternalInterrupt = kInterruptCause | 11,
};

constexpr bool is_interrupt(Cause cause) {
    return (static_cast<uint64_t>(cause) & kInterruptCause) != 0;
}

constexpr uint64_t cause_code(Cause cause) {
    return static_cast<uint64_t>(cause) & ~kInterruptCause;
}

/// An interrupt's bit in `mip` and `mie`.
constexpr uint64_t interrupt_bit(Cause cause) {
    return uint64_t{1} << cause_code(cause);
}

/// The specification's name for a cause.
constexpr std::string_view cause_name(Cause cause) {
    switch (cause) {
        case Cause::kFetchFault: return "instruction access fault";
        case Cause::kIllegalInstruction: return "illegal instruction";
        case Cause::kBreakpoint: return "breakpoint";
        case Cause::kMisalignedLoad: return "load address misaligned";
        case Cause::kLoadFault: return "load access fault";
        case Cause::kMisalignedStore: return "store address misaligned";
        case Cause::kStoreFault: return "store access fault";
        case Cause::kUserCall: return "environment call from user mode";
        case Cause::kMachineCall: return "environment call from machine mode";
        case Cause::kSoftwareInterrupt: return "software interrupt";
        case Cause::kTimerInterrupt: return "timer interrupt";
        case Cause::kExternalInterrupt: return "external interrupt";
    }
    return "unknown cause";
}

/// What a trap leaves in `mcause`, `mepc` and `mtval`.
struct Trap {
    Cause cause{};
    uint64_t pc = 0;
    uint64_t value = 0;

    bool operator==(const Trap&) const = default;
};

}  // namespace maia::riscv
