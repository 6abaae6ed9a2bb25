#include "models/compute/matrix_kernels.hpp"

#include <algorithm>
#include <array>

#include "models/compute/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/compute/matrix_kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/compute/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace maia::arithmetic::HWY_NAMESPACE {

/// The part of C that stays in registers is six rows of a strip.
constexpr size_t kStripVectors = kWidth == 8 ? 2 : 4;
constexpr size_t kStrip = kStripVectors * kWidth;
constexpr size_t kStripRows = 6;

/// Wider vectors would not be turned any faster.
using Turned = hn::CappedTag<float, std::min<size_t>(kWidth, 8)>;
constexpr size_t kTurnedWidth = hn::MaxLanes(Turned());
using Quad = std::array<hn::Vec<Turned>, 4>;

/// A strip of B, with its columns side by side.
HWY_ALIGN_MAX float packed[kPanelDepth * kStrip];

#if HWY_NATIVE_FMA
/// Four values of one row, and in a wider vector four of the row that is four further on.
template <class D>
HWY_INLINE hn::Vec<D> load_fours(D tag, const float* const* rows, size_t at) {
    if constexpr (hn::MaxLanes(D()) == 4) {
        return hn::LoadU(tag, rows[0] + at);
    } else {
        const hn::Half<D> half;
        return hn::Combine(tag, hn::LoadU(half, rows[4] + at), hn::LoadU(half, rows[0] + at));
    }
}
#endif

/// Lane N has element `at` of row N.
HWY_INLINE hn::Vec<Turned> load_across(const float* const* rows, size_t at) {
    std::array<float, kTurnedWidth> values;
    for (size_t row = 0; row < kTurnedWidth; ++row) {
        values[row] = rows[row][at];
    }
    return hn::LoadU(Turned(), values.data());
}

/// The same for four elements from `at` on.
HWY_INLINE Quad load_four_across(const float* const* rows, size_t at) {
#if HWY_NATIVE_FMA
    const Turned tag;
    const auto first = load_fours(tag, rows, at);
    const auto second = load_fours(tag, rows + 1, at);
    const auto third = load_fours(tag, rows + 2, at);
    const auto fourth = load_fours(tag, rows + 3, at);
    const auto early_even = hn::InterleaveLower(tag, first, third);
    const auto early_odd = hn::InterleaveLower(tag, second, fourth);
    const auto late_even = hn::InterleaveUpper(tag, first, third);
    const auto late_odd = hn::InterleaveUpper(tag, second, fourth);
    return {hn::InterleaveLower(tag, early_even, early_odd),
            hn::InterleaveUpper(tag, early_even, early_odd),
            hn::InterleaveLower(tag, late_even, late_odd),
            hn::InterleaveUpper(tag, late_even, late_odd)};
#else
    return {load_across(rows, at), load_across(rows, at + 1), load_across(rows, at + 2),
            load_across(rows, at + 3)};
#endif
}

void pack_strip(const float* const* rows, size_t depth) {
    for (size_t column = 0; column < kStrip; column += kTurnedWidth) {
        size_t at = 0;
        for (; at + 4 <= depth; at += 4) {
            const Quad quad = load_four_across(rows + column, at);
#pragma GCC unroll 4
            for (size_t step = 0; step < 4; ++step) {
                hn::Store(quad[step], Turned(), &packed[(at + step) * kStrip + column]);
            }
        }
        for (; at < depth; ++at) {
            hn::Store(load_across(rows + column, at), Turned(), &packed[at * kStrip + column]);
        }
    }
}

template <size_t kRows>
HWY_NOINLINE void add_rows(const float* const* a, size_t depth, float* c, size_t c_stride) {
    constexpr size_t kCount = kRows * kStripVectors;
    const auto place = [&](size_t index) {
        return c + index / kStripVectors * c_stride + index % kStripVectors * kWidth;
    };
    Vector sums[kCount];
#pragma GCC unroll 24
    for (size_t index = 0; index < kCount; ++index) {
        sums[index] = hn::LoadU(Floats(), place(index));
    }
    for (size_t at = 0; at < depth; ++at) {
#pragma GCC unroll 24
        for (size_t index = 0; index < kCount; ++index) {
            sums[index] =
                fused(hn::Set(Floats(), a[index / kStripVectors][at]),
                      hn::Load(Floats(), &packed[at * kStrip + index % kStripVectors * kWidth]),
                      sums[index]);
        }
    }
#pragma GCC unroll 24
    for (size_t index = 0; index < kCount; ++index) {
        hn::StoreU(sums[index], Floats(), place(index));
    }
}

/// Adds A times the packed strip to C, from that column on.
void add_strip(const Product& product, size_t column) {
    const auto& [a, c, c_stride, rows, columns, depth] = product;
    size_t row = 0;
    for (; row + kStripRows <= rows; row += kStripRows) {
        add_rows<kStripRows>(a + row, depth, c + row * c_stride + column, c_stride);
    }
    for (; row + 2 <= rows; row += 2) {
        add_rows<2>(a + row, depth, c + row * c_stride + column, c_stride);
    }
    if (row < rows) {
        add_rows<1>(a + row, depth, c + row * c_stride + column, c_stride);
    }
}

void add_panel(const Product& product, const float* const* b) {
    for (size_t column = 0; column < product.columns; column += kStrip) {
        pack_strip(b + column, product.depth);
        add_strip(product, column);
    }
}

void add_transposed_panel(const Product& product, const float* const* b) {
    for (size_t column = 0; column < product.columns; column += kStrip) {
        const size_t count = std::min(kStrip, product.columns - column);
        for (size_t at = 0; at < product.depth; ++at) {
            std::copy_n(b[at] + column, count, &packed[at * kStrip]);
        }
        add_strip(product, column);
    }
}

void add_row_panel(const Product& product, const float* const* b) {
    constexpr size_t kCount = kRowPanelColumns / kTurnedWidth;
    constexpr size_t kLineValues = 16;
    const float* a = product.a[0];
    const size_t depth = product.depth;
    // The next panel most often follows this one, and the host cannot foresee 16 streams at once.
    const auto next = reinterpret_cast<uintptr_t>(b[kRowPanelColumns - 1] + depth);
    hn::Vec<Turned> sums[kCount];
#pragma GCC unroll 4
    for (size_t index = 0; index < kCount; ++index) {
        sums[index] = hn::LoadU(Turned(), product.c + index * kTurnedWidth);
    }
    size_t at = 0;
    for (; at + 4 <= depth; at += 4) {
#pragma GCC unroll 4
        for (size_t step = 0; step < 4; ++step) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point beyond any object
            __builtin_prefetch(
                reinterpret_cast<void*>(next + (at + step) * kLineValues * sizeof *a), 0, 2);
        }
#pragma GCC unroll 4
        for (size_t index = 0; index < kCount; ++index) {
            const Quad quad = load_four_across(b + index * kTurnedWidth, at);
#pragma GCC unroll 4
            for (size_t step = 0; step < 4; ++step) {
                sums[index] = fused(hn::Set(Turned(), a[at + step]), quad[step], sums[index]);
            }
        }
    }
#pragma GCC unroll 4
    for (size_t index = 0; index < kCount; ++index) {
        for (size_t rest = at; rest < depth; ++rest) {
            sums[index] = fused(hn::Set(Turned(), a[rest]),
                                load_across(b + index * kTurnedWidth, rest), sums[index]);
        }
        hn::StoreU(sums[index], Turned(), product.c + index * kTurnedWidth);
    }
}

}  // namespace maia::arithmetic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace maia::arithmetic {

HWY_EXPORT(add_panel);
HWY_EXPORT(add_transposed_panel);
HWY_EXPORT(add_row_panel);

void add_product(const Product& product, const float* const* b) {
    HWY_DYNAMIC_DISPATCH(add_panel)(product, b);
}

void add_product_of_transposed(const Product& product, const float* const* b) {
    HWY_DYNAMIC_DISPATCH(add_transposed_panel)(product, b);
}

void add_row_product(const Product& product, const float* const* b) {
    HWY_DYNAMIC_DISPATCH(add_row_panel)(product, b);
}

}  // namespace maia::arithmetic
#endif
