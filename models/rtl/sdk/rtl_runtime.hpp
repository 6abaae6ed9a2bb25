// What the instances in one Verilated library share. It comes before Verilator's own headers.
#pragma once

#include <cstdint>
#include <string>

#include "rtl_table.hpp"

#define VL_PRINTF maia::rtl_runtime::print

class VerilatedContext;

namespace maia::rtl_runtime {

/// Unwinds the model where Verilator would abort the process.
struct Abort {};

/// Why the simulation should end; empty while all is well.
extern std::string failure;

VerilatedContext& context(RtlWriter printer);

[[gnu::format(printf, 1, 2)]] int print(const char* format, ...);

}  // namespace maia::rtl_runtime
