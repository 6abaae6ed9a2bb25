// The command line, parsed and checked as far as it can be without the platform. Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/config/configuration.hpp"
#include "platform/linux/options.hpp"

namespace maia {

enum class Command {
    kHelp,
    kVersion,
    kBoot,
    kRunProgram,
    kRunBareMetal,
    kDescribe,
    kAsm,
    kDisasm,
    kUpdate,
    kPackImage,
    kSignImage,
    kInspectImage,
    kLinux,
    kServe
};

struct Options {
    Command command = Command::kHelp;

    /// The file to work on, or the path to describe.
    std::optional<std::string> operand;

    /// What --config names, if there is such a file.
    std::optional<std::string> config_file;

    /// With --set and --seed applied.
    Configuration configuration;

    std::string on = "xpu0.dcp";
    std::vector<std::string> firmware;
    std::vector<std::string> consoles;
    std::vector<std::string> pass_on;
    std::vector<std::string> fail_on;
    std::optional<std::string> stats;
    std::optional<std::string> pcap;
    std::optional<std::string> dma_log;
    std::optional<Time> timeout;

    LinuxOptions guest;

    std::optional<std::string> output;
    std::optional<std::string> key;
    uint32_t rollback_counter = 0;
};

/// `arguments` leaves out the program's name. Throws InputError, also for an option that the
/// command would make no use of.
Options parse_options(const std::vector<std::string>& arguments);

std::string help_text();

}  // namespace maia
