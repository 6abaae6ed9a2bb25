// The five channels of AXI4, for either direction. AXI4-Lite is AXI4 with the optional signals
// absent. Free of SystemC.
#pragma once

#include "models/rtl/design.hpp"

namespace maia {

namespace axi {

enum BurstType : uint8_t { kFixed, kIncrementing, kWrapping };
enum Answer : uint8_t { kOkay, kExclusiveOkay, kSlaveError, kDecodeError };

/// The bit of AxCACHE that lets the beats of a burst be merged.
constexpr uint64_t kModifiable = 2;

/// No burst crosses a multiple of this.
constexpr uint64_t kPageSize = 4096;

}  // namespace axi

/// A design may have the channels for reading alone, or for writing alone; the others are absent.
struct AxiPins {
    struct Request {
        Pin valid, ready, address, id, length, size, burst, cache, user, lock, prot, qos, region;
    };

    struct WriteData {
        Pin valid, ready, data, strobes, last;
    };

    struct WriteAnswer {
        Pin valid, ready, id, response, user;
    };

    struct ReadData {
        Pin valid, ready, id, data, response, last, user;
    };

    Request aw, ar;
    WriteData w;
    WriteAnswer b;
    ReadData r;
    unsigned lanes = 0;  ///< The bytes of a full beat.

    /// `requests` is which way AW, AR and W flow.
    AxiPins(Design& design, const BusPorts& ports, std::string_view protocol, Flow requests);

    bool can(Direction direction) const {
        return (direction == Direction::kRead ? ar : aw).valid.is_present();
    }
};

}  // namespace maia
