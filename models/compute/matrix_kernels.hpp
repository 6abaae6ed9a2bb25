// The inner loops of the TTU. Each element of the result is one chain of fused multiply-adds along
// K, so vectors lie across the columns, and every host gives the same bits.
#pragma once

#include <cstddef>

namespace maia::arithmetic {

/// The most of B that one call takes.
constexpr size_t kPanelColumns = 64;
constexpr size_t kPanelDepth = 512;

/// How many columns `add_row_product` takes, at any depth.
constexpr size_t kRowPanelColumns = 16;

/// Adds A times a panel of B to C. Each row of C has room for kPanelColumns, and those beyond
/// `columns` are spoilt.
struct Product {
    const float* const* a;  ///< `rows` rows of `depth` values.
    float* c;
    size_t c_stride;
    size_t rows;
    size_t columns;
    size_t depth;
};

/// `b` has kPanelColumns rows of `depth` values.
void add_product(const Product& product, const float* const* b);

/// `b` has `depth` rows of `columns` values.
void add_product_of_transposed(const Product& product, const float* const* b);

/// For one row of A. It reads the kRowPanelColumns rows of `b` once, where they lie.
void add_row_product(const Product& product, const float* const* b);

}  // namespace maia::arithmetic
