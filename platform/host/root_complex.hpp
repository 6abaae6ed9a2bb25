// The built-in host's side of PCIe: its memory, its accesses to the devices, and their interrupts.
// There are no bridges or switches: each endpoint has a port of its own.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/common/router.hpp"
#include "platform/host/host_memory.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class PcieEndpoint;

/// Its functions are for code outside the kernel.
class RootComplex : public Component {
public:
    enum class Space { kConfiguration, kMemory };

    /// Bus addresses: where the BARs begin, and where an interrupt message goes.
    static constexpr Address kFirstBar = 0x80000000;
    static constexpr Address kMessageAddress = 0xfee00000;

    RootComplex(const sc_module_name& name, std::span<PcieEndpoint* const> endpoints,
                const MemoryConfig& memory, Simulation& simulation);

    unsigned port_count() const { return ports_.size(); }
    HostMemory& memory() { return memory_; }

    /// A write is posted: it leaves, in its turn, when time next moves.
    void write(unsigned port, Space space, Address address, uint32_t value);

    /// Waits for the answer. As on PCIe, a read that fails gives all ones.
    uint32_t read(unsigned port, Space space, Address address);

    /// A read of memory space by debug transport, for when the run has ended. It takes no time.
    uint32_t inspect(unsigned port, Address address);

    /// Returns the data of the message that calls `handler`. A handler runs within `wait_until`,
    /// outside the kernel, and may read and write.
    uint32_t add_interrupt(std::function<void()> handler);

    /// Runs the handlers of interrupts until `done` holds, and returns true, or until `deadline`.
    bool wait_until(const std::function<bool()>& done, Time deadline);

private:
    /// Takes the writes that are interrupt messages.
    class MessageTarget : public Target {
    public:
        MessageTarget(const sc_module_name& name, RootComplex& root) : Target(name), root_(root) {}

    private:
        void transport(Payload& payload, sc_core::sc_time& delay) override;

        RootComplex& root_;
    };

    struct Port {
        explicit Port(unsigned index);

        BusMaster configuration;
        BusMaster memory;
    };

    struct Request {
        BusMaster* master;
        Address address;
        std::optional<uint32_t> written;
    };

    BusMaster& master(unsigned port, Space space);
    void send_requests();
    void run_handlers();

    Simulation& simulation_;
    Router bus_{"bus"};
    HostMemory memory_;
    MessageTarget messages_{"interrupts", *this};
    std::deque<Port> ports_;

    std::deque<Request> requests_;
    Process sender_{*this, "sender"};
    uint32_t answer_ = 0;
    bool answered_ = false;
    Timer answer_arrival_{*this, "answer"};

    std::vector<std::function<void()>> handlers_;
    std::multimap<Time, uint32_t> interrupts_;  ///< The messages' data, by their arrival.
    Timer interrupt_arrival_{*this, "interrupt"};
};

}  // namespace maia
