// A script's probes on a node that stands still: memory, symbols and registers, by name.
// They take no simulated time. Use them from outside the kernel. Failures are InputErrors.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "models/common/peripheral.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/faults/blocks.hpp"
#include "platform/faults/triggers.hpp"
#include "platform/host/builtin_host.hpp"
#include "platform/node/node.hpp"
#include "platform/program/locations.hpp"

namespace maia::control {

class Bench {
public:
    struct Register {
        RegisterTarget& block;
        const RegisterSpec& spec;
        uint64_t offset;
    };

    /// All must outlive it.
    Bench(const PlatformConfig& config, const Firmware& firmware, Node& node, BuiltinHost& host);

    /// The global address of a memory, named as programs do, and of a symbol in a core's RAM.
    Address memory_address(const std::string& name) const;
    Address symbol_address(const std::string& core, const std::string& symbol);

    /// As a debugger does. A write that does not fit changes nothing.
    std::string read(Address address, uint64_t size);
    void write(Address address, std::string_view bytes);

    /// `name` is "CONTROL" or "COUNT[3]".
    Register find_register(const std::string& block, const std::string& name) const;

    /// Only RTL sees a read. A write is a transaction, with all its effects.
    uint64_t read(const Register& target);
    void write(const Register& target, uint64_t value);

    /// Lets the faults that are due strike.
    void settle();

    std::unique_ptr<Trigger> watch_symbol(const std::string& cores, const std::string& symbol,
                                          Trigger::Action action);

private:
    bool move(tlm::tlm_command command, Address address, std::span<char> bytes);
    uint64_t transact(tlm::tlm_command command, const Register& target, uint64_t value);
    void in_process(std::function<void()> action);

    const PlatformConfig& config_;
    Node& node_;
    BuiltinHost& host_;
    Locations locations_;
    Blocks blocks_;
    CoreSources sources_;
    Initiator initiator_{.name = "python"};

    /// Of all that is due at one time, its path sorts after the faults and before the host.
    Process process_{"hand"};
    std::function<void()> action_;
};

}  // namespace maia::control
