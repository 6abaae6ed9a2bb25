// A part of a row-major buffer, chosen with NumPy's basic indexing.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/config/place.hpp"

namespace maia {

using Shape = std::vector<uint64_t>;

/// "[2, 3]".
std::string format_shape(const Shape& shape);

/// The product of the lengths, or UINT64_MAX if that overflows.
uint64_t element_count(const Shape& shape);

/// How far apart the elements of a buffer lie along each axis, with its rows in whole blocks.
Shape element_strides(const Shape& buffer, uint64_t block);

/// A name that may stand for a number in an index.
struct IndexVariable {
    std::string_view name;
    int64_t value;
};

/// The indices taken along one axis of a buffer.
struct Selection {
    int64_t first;
    int64_t step;
    int64_t count;
};

class View {
public:
    struct Axis {
        uint64_t length;
        int64_t stride;  ///< In elements.
    };

    /// `index` is what stands between the brackets: integers, slices, `...` and `None`. Whatever
    /// NumPy would refuse is an InputError at `place`. Each row takes the room of a multiple of
    /// `block` elements.
    View(const Shape& buffer, std::string_view index, const Place& place,
         std::span<const IndexVariable> variables = {}, uint64_t block = 1);

    /// Of the first element, in elements. It is 0 for a view that has none.
    uint64_t offset() const { return offset_; }

    const std::vector<Axis>& axes() const { return axes_; }
    Shape shape() const;

    /// What it takes along the buffer's last axis.
    const Selection& row() const { return selections_.back(); }

    /// NumPy's `transpose`. `order` has each axis once.
    void permute(std::span<const size_t> order);

    /// Whether two views of one buffer have an element in common.
    bool overlaps(const View& other) const;

private:
    uint64_t offset_ = 0;
    std::vector<Axis> axes_;
    std::vector<Selection> selections_;
};

}  // namespace maia
