#include "platform/check/footprint.hpp"

#include <algorithm>
#include <utility>

namespace maia {

void TouchedBytes::Block::simplify() {
    for (Axis& axis : axes) {
        if (static_cast<int64_t>(axis.stride) < 0) {
            address += axis.stride * (axis.count - 1);
            axis.stride = -axis.stride;
        }
    }
    const auto sort_axes = [this] {
        std::ranges::sort(axes, {}, [](Axis axis) { return axis.count > 1 ? axis.stride : ~0UL; });
    };
    sort_axes();
    for (Axis& axis : axes) {
        if (axis.stride <= size) {
            size += axis.stride * (axis.count - 1);
            axis = {};
        }
    }
    sort_axes();
}

/// `block` does not extend along `axis`, nor along any later one.
void TouchedBytes::place(const Block& block, size_t axis) {
    if (axis == kAxes) {
        closed_.push_back(block);
        return;
    }
    Block& open = open_[axis];
    Axis& growing = open.axes[axis];
    const bool is_alike =
        open.size == block.size && std::equal(&open.axes[0], &growing, block.axes.begin());
    if (is_alike && growing.count == 1) {
        growing = {block.address - open.address, 2};
    } else if (is_alike && block.address == open.address + growing.stride * growing.count) {
        ++growing.count;
    } else if (const Block ended = std::exchange(open, block); ended.size != 0) {
        place(ended, axis + 1);
    }
}

void TouchedBytes::close_all() {
    close_run();
    for (size_t axis = 0; axis < kAxes; ++axis) {
        if (const Block ended = std::exchange(open_[axis], {}); ended.size != 0) {
            place(ended, axis + 1);
        }
    }
}

}  // namespace maia
