// A core's registers as a debugger numbers and names them. Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace maia::gdb {

constexpr unsigned kSpRegister = 2;
constexpr unsigned kPcRegister = 32;
constexpr unsigned kFirstFloatRegister = 33;
constexpr unsigned kFirstCsrRegister = 65;

/// They are numbered without gaps, and the last is the privilege mode. All have 64 bits.
unsigned register_count();

/// The CSR that a register is, if it is one.
std::optional<uint16_t> csr_of(unsigned number);

/// What a client reads as target.xml.
std::string target_description();

}  // namespace maia::gdb
