// What holds for the descriptors of every engine. Free of SystemC.
#pragma once

#include <maia/regs/descriptor.h>

#include <algorithm>

namespace maia {

inline bool reserved_fields_are_zero(const maia_descriptor& descriptor) {
    constexpr unsigned kModes =
        MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm | MAIA_DESCRIPTOR__MODE__ADD_bm;
    const auto is_zero = [](auto value) { return value == 0; };
    return (descriptor.flags & ~MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm) == 0 &&
           (descriptor.mode & ~kModes) == 0 &&
           std::ranges::all_of(descriptor.reserved_0c, is_zero) &&
           std::ranges::all_of(descriptor.reserved, is_zero);
}

}  // namespace maia
