// --coverage: from how often each instruction has run to lines and functions, in lcov's format.
#pragma once

#include "platform/trace/log_file.hpp"
#include "platform/trace/programs.hpp"

namespace maia::trace {

/// Whether the program was compiled with -g, in any part.
bool has_line_table(Program& program);

/// Source files that are not on this machine, such as the C library's, are left out: genhtml would
/// stop at them.
void write_coverage(Programs& programs, LogFile& file);

}  // namespace maia::trace
