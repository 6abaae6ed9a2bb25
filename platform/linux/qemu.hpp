// The virtual machine: QEMU's command line, its RAM, and our connections to it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/linux/child.hpp"
#include "platform/linux/guest_files.hpp"

namespace maia {

/// Throws InputError unless the options name a QEMU that we have tested, and it can take them.
void check_qemu(const LinuxOptions& options, unsigned devices);

/// The guest's RAM, which we share with QEMU.
class GuestRam {
public:
    GuestRam();
    ~GuestRam();

    GuestRam(const GuestRam&) = delete;
    GuestRam& operator=(const GuestRam&) = delete;

    const FileDescriptor& file() const { return file_; }

    /// Below 2 GiB, an offset in it is the guest's physical address.
    std::span<uint8_t> bytes() const { return bytes_; }

private:
    FileDescriptor file_;
    std::span<uint8_t> bytes_;
};

/// Destroying it kills QEMU.
class Qemu {
public:
    std::vector<FileDescriptor> devices;  ///< A proxy's socket for each.
    FileDescriptor qtest;
    FileDescriptor console;  ///< The output of ttyS0.
    FileDescriptor bell;     ///< ttyS1.
    FileDescriptor monitor;  ///< QMP, if there is a GDB server.
    FileDescriptor brake;    ///< A monitor of its own, to stop the guest while the node is held.

    /// `gdb_listener` is a listening socket for GDB, or null.
    Qemu(const LinuxOptions& options, const BootFiles& files, const GuestRam& ram,
         unsigned device_count, const FileDescriptor* gdb_listener);

    /// Collects what QEMU itself prints, and notes its end. Throws std::runtime_error if it says
    /// that it has dropped an access.
    void watch(Poll& poll);

    /// Its status as waitpid gives it, once it has ended.
    std::optional<int> status() const { return status_; }

    const std::string& messages() const { return messages_; }

private:
    std::optional<Child> process_;
    std::optional<int> status_;
    std::string messages_;
};

}  // namespace maia
