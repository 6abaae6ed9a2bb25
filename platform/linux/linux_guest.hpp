// The host that is a Linux guest in QEMU. Like the built-in one, it sees the node only through
// configuration space, BARs, DMA and MSI-X.
#pragma once

#include <memory>

#include "platform/linux/guest_files.hpp"
#include "platform/node/config.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class Injector;
class Node;

/// Boots the guest, serves it until its command has ended, and returns that command's status. It
/// binds every XPU's PCIe endpoint, so time must not have moved yet. Throws RunEnded if the guest
/// or QEMU ends first. However it returns, QEMU has gone.
int run_linux_guest(const LinuxOptions& options, const BootFiles& files, const HostConfig& config,
                    Node& node, Simulation& simulation, Injector& injector);

}  // namespace maia
