// The part of the command line that only maia-vp linux has, as it was typed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace maia {

struct LinuxOptions {
    std::vector<std::string> command;  ///< Empty for a shell.
    std::vector<std::string> with;
    std::vector<std::string> take;
    std::optional<std::string> module;
    std::optional<std::string> kernel;
    std::optional<std::string> kernel_headers;
    std::vector<std::string> kernel_arguments;
    std::optional<std::string> kernel_log;
    std::optional<uint16_t> gdb_port;
    std::string qemu = "qemu-system-x86_64";
};

}  // namespace maia
