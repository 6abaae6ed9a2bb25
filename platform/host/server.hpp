// `maia-vp serve`: the simulator as libmaia's child process.
#pragma once

#include "platform/host/builtin_host.hpp"

namespace maia {

/// Boots the node, and answers libmaia on `socket` until the application closes it. libmaia starts
/// the program as `maia-vp serve OPTION...`, with the socket as standard input and standard output
/// sent to standard error. Throws RunEnded if the run ends first.
void serve(BuiltinHost& host, const Firmware& firmware, Time deadlock_after, int socket);

}  // namespace maia
