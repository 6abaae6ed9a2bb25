// Faults that the platform makes happen in a block, as opposed to those that software causes.
// Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/common/time.hpp"

namespace maia {

/// What is left open is drawn from the block's own random stream.
struct Injection {
    enum class Kind {
        kBitError,           ///< SRAM or HBM region: `count` bits flip in the ECC word at `offset`.
        kBadLane,            ///< HBM stack: lane `index` stops working.
        kFailedTraining,     ///< HBM stack or die-to-die link: the next `count` trainings fail.
        kOverheating,        ///< HBM stack: it is at `celsius` for `duration`.
        kDeadTile,           ///< Tile: it never answers again, and may be `fused` out.
        kHungEngine,         ///< Engine: it stands still until it has been reset `count` times.
        kLinkDown,           ///< NIC: port `index`, or every port, is dark for `duration`.
        kPacketLoss,         ///< NIC: this `rate` of what it receives, for `duration`.
        kPacketCorruption,   ///< Likewise.
        kPacketReordering,   ///< Likewise.
        kHungCore,           ///< Processor: it stands still until it is reset.
        kPcieLinkLoss,       ///< PCIe endpoint: it is reset, and does not answer for `duration`.
        kFailedRead,         ///< PCIe endpoint: the next `count` reads of its BARs fail.
        kLostInterrupt,      ///< PCIe endpoint: the next `count` of vector `index`, or of any.
        kSpuriousInterrupt,  ///< PCIe endpoint: it raises vector `index`.
        kCorruptCompletion,  ///< PCIe endpoint: byte `offset`, or all, of `count` ring entries.
    };

    Kind kind;
    std::optional<uint64_t> offset;
    std::optional<unsigned> index;
    unsigned count = 1;
    int celsius = 0;
    double rate = 0;
    Time duration = kNever;
    bool fused = false;
};

/// A component that can be made to fail. The platform finds it by its path.
class Injectable {
public:
    virtual bool can_suffer(Injection::Kind kind) const = 0;

    /// What is wrong with a fault of a kind that it can suffer, if anything: "it has 16 ports".
    virtual std::optional<std::string> objection_to(const Injection& /*fault*/) const {
        return std::nullopt;
    }

    /// Called from a timer, never within a transaction. What is physically broken is retained
    /// state.
    virtual void inject(const Injection& fault) = 0;

protected:
    ~Injectable() = default;
};

}  // namespace maia
