// Lets GDB attach to the guest's kernel, through QEMU's own server, with the module's symbols.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "platform/linux/descriptor.hpp"
#include "platform/linux/gdb_port.hpp"
#include "platform/linux/guest_files.hpp"

namespace maia {

class KernelDebugger {
public:
    /// Listens on loopback; port 0 means any that is free. Throws InputError.
    explicit KernelDebugger(uint16_t port) : port_(port, Place("--kernel-gdb")) {}

    const FileDescriptor& listener() const { return port_.listener(); }

    /// Stops the guest, tells the user how to attach, and then calls `on_stopped`. `sections` is
    /// what GUEST_DEBUG carries.
    void stop_for_user(const FileDescriptor& monitor, const BootFiles& files,
                       std::string_view sections, std::function<void()> on_stopped);

    /// Follows the guest's stops and starts.
    void watch(Poll& poll, FileDescriptor& monitor);

    bool is_stopped() const { return is_stopped_; }

private:
    void write_script(const BootFiles& files, std::string_view sections);
    void on_monitor_line(std::string_view line);

    GdbPort port_;
    std::string unfinished_line_;
    std::function<void()> on_stopped_;
    bool is_stopped_ = false;
};

}  // namespace maia
