// A packet's bytes on the wire, made only for a capture or to be damaged. Free of SystemC.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/network/packet.hpp"

namespace maia {

constexpr size_t kEthernetHeaderBytes = 14;

/// From the Ethernet header to the ICRC. XPU 256 H + L is 02:00:00:00:H:L and 10.H.L.1.
std::vector<uint8_t> frame_of(const Packet& packet);

bool icrc_matches(std::span<const uint8_t> frame);

}  // namespace maia
