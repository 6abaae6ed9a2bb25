// Addresses and units as the models use them. The map itself is in <maia/address.h>.
#pragma once

#include <maia/address.h>

#include <cstdint>
#include <string>

namespace maia {

using Address = uint64_t;
using Unit = maia_unit_t;
using Handle = maia_handle_t;

enum class Direction { kRead, kWrite };

/// Addresses from `first` to `last`, both included, so that it can reach the top of the space.
struct Range {
    Address first = 0;
    Address last = 0;

    static constexpr Range at(Address base, uint64_t size) { return {base, base + size - 1}; }

    constexpr bool contains(Address address) const { return first <= address && address <= last; }

    /// Whether all `size` bytes from `address` lie inside. `size` is at least 1.
    constexpr bool contains(Address address, uint64_t size) const {
        return contains(address) && size - 1 <= last - address;
    }

    constexpr bool overlaps(Range other) const {
        return first <= other.last && other.first <= last;
    }
};

constexpr Range kAllAddresses{0, UINT64_MAX};

/// The unit, HBM region, host or private window that holds `address`.
Range area_around(Address address);

/// "xpu0", "xpu0.io1", "xpu0.cluster2.tile3", "xpu0.hbm1" or "host"; a number for anything else.
std::string unit_name(Unit unit);

/// The unit's processor: "xpu0.dcp", "xpu0.cluster2.ccp" or "xpu0.cluster2.tile3.tcp".
std::string core_name(Unit unit);

}  // namespace maia
