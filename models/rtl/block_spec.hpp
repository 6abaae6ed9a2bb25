// How a plug-in's ports meet the platform. Free of SystemC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "models/common/address.hpp"
#include "models/common/time.hpp"

namespace maia {

/// The library cannot be loaded, or its ports do not fit the specification.
class BindError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Protocol { kApb4, kAxi4Lite, kAxi4, kStreamIn, kStreamOut };

/// A signal's port is the prefix and the signal's name, in either case, unless it is renamed.
/// In a TLM model a bus is one socket, whose whole name is the prefix.
struct BusPorts {
    std::string prefix;
    std::map<std::string, std::string> renames{};  ///< From a signal, in lower case, to its port.
};

/// A bus on which the block answers, or a stream that writes feed or reads drain.
struct TargetSpec {
    BusPorts ports;
    Protocol protocol = Protocol::kApb4;
};

/// The block's addresses from `from` on lead to the global ones from `to` on.
struct MasterWindow {
    Address from = 0;
    Address to = 0;
    uint64_t size = 0;
};

/// An AXI4 or AXI4-Lite bus on which the block asks.
struct MasterSpec {
    BusPorts ports;
    std::vector<MasterWindow> windows{};  ///< With none, its addresses are global.

    /// Whether ARUSER and AWUSER give each burst's context in bits 15:0 and its access key in
    /// 47:16. RUSER and BUSER then say why one failed: 1 out of reach, 2 forbidden, 3 poisoned,
    /// else 0.
    bool user_is_context = false;
};

/// Seeded trouble for the block to cope with. Each is a share from 0 to 1.
struct Stress {
    double stalls = 0;  ///< Of the cycles in which an adapter could move.
    double errors = 0;  ///< Of a master's bursts, which end in SLVERR and touch nothing.
};

struct BlockSpec {
    std::filesystem::path library;

    /// RTL needs both ports, and a TLM model neither.
    std::string clock;
    std::string reset;
    bool reset_active_low = true;
    unsigned reset_cycles = 8;
    Frequency frequency{1'000'000'000};

    /// An output that is high while no cycle would change anything. Without it the clock never
    /// stops.
    std::string idle;

    std::vector<TargetSpec> targets;
    std::vector<MasterSpec> masters;
    std::vector<std::string> interrupts;

    /// Streams of single words, such as a wake line: TVALID, TDATA and, if it likes, TREADY.
    std::vector<BusPorts> pulses_in;
    std::vector<BusPorts> pulses_out;

    /// Inputs with fixed values. Every input must be tied or be part of something above.
    std::map<std::string, uint64_t> ties;
    std::map<std::string, uint64_t> ties_if_present;

    /// Whether an error is one of the block's ordinary answers, which deserves no message.
    bool quiet_errors = false;

    /// How long the block may keep an access waiting.
    uint64_t timeout_cycles = 100'000;

    Stress stress;
};

}  // namespace maia
