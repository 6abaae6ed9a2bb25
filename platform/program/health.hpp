// Whether faults have left the node fit for a program. Both throw RunEnded, as a guest failure.
#pragma once

namespace maia {

class BuiltinHost;
struct Program;

/// Before the load: the program must not name a tile that firmware has harvested.
void check_tiles_are_alive(const Program& program, BuiltinHost& host);

/// After the results are read: a reset loses buffers, even one that has failed no job.
void check_no_xpu_was_reset(BuiltinHost& host);

}  // namespace maia
