#include "models/dma/strided_layout.hpp"

#include <bit>
#include <iterator>
#include <span>

namespace maia {

std::optional<uint64_t> operation_bytes(const maia_descriptor& descriptor) {
    if (!std::has_single_bit(descriptor.element_size) ||
        descriptor.element_size > sizeof descriptor.pattern) {
        return std::nullopt;
    }
    __uint128_t bytes = descriptor.element_size;
    for (const uint32_t count : descriptor.shape) {
        // Held just past the limit, since a later axis may still be empty.
        bytes = std::min<__uint128_t>(bytes * count, kMaxOperationBytes + 1);
    }
    return bytes <= kMaxOperationBytes ? std::optional<uint64_t>(bytes) : std::nullopt;
}

StridedLayout::StridedLayout(const maia_descriptor& descriptor, const maia_operand& operand)
    : first_(operand.address), run_bytes_(descriptor.element_size) {
    for (size_t axis = std::size(descriptor.shape); axis-- > 0;) {
        const uint64_t count = descriptor.shape[axis];
        const uint64_t stride = operand.stride[axis];
        if (count == 1) {
            continue;
        }
        if (axis_count_ == 0 && stride == run_bytes_) {
            run_bytes_ *= count;
        } else {
            axes_[axis_count_++] = {count, stride};
        }
    }
}

bool StridedLayout::stays_in_its_area() const {
    __int128_t lowest = first_;
    __int128_t highest = __int128_t{first_} + run_bytes_ - 1;
    for (const Axis& axis : axes_) {
        const __int128_t span = __int128_t{static_cast<int64_t>(axis.stride)} * (axis.count - 1);
        (span < 0 ? lowest : highest) += span;
    }
    const Range area = area_around(first_);
    return lowest >= area.first && highest <= area.last;
}

Address StridedLayout::address_of(uint64_t offset) const {
    Address address = first_ + offset % run_bytes_;
    uint64_t run = offset / run_bytes_;
    for (const Axis& axis : std::span(axes_).first(axis_count_)) {
        address += run % axis.count * axis.stride;
        run /= axis.count;
    }
    return address;
}

}  // namespace maia
