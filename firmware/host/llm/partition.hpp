// How a model's matrices are divided among XPUs, and among each one's tiles.
//
// Every matrix is divided by its rows, so one tile makes the whole of each sum, in one order. The
// results are therefore the same, to the bit, on any number of XPUs and tiles.
#pragma once

#include <array>

#include "firmware/host/llm/model.hpp"

namespace maia::llm {

/// The matrix products of a pass: four in each layer, and one at the end.
enum Product : uint8_t {
    kQkv,     ///< For each key head: its queries, its key and its value.
    kOutput,  ///< Attention's projection.
    kGateUp,  ///< An XPU's rows of the gate, and then the same rows of the up projection.
    kDown,
    kLogits,
};

constexpr std::array kProducts{kQkv, kOutput, kGateUp, kDown, kLogits};

template <typename Value>
using PerProduct = std::array<Value, kProducts.size()>;

struct Share {
    uint32_t first = 0;
    uint32_t count = 0;

    uint32_t end() const { return first + count; }
};

/// One of `parts` nearly equal shares, which begin at multiples of `unit`. It may be empty.
Share share_of(uint32_t total, size_t part, size_t parts, uint32_t unit);

/// The length of the rows of a product's matrix.
uint32_t depth_of(const Config& config, Product product);

/// One XPU's part of the model.
struct Partition {
    Partition(const Config& config, size_t rank, size_t ranks);

    /// What the XPU's matrix is made of, from top to bottom.
    std::vector<StoredMatrix> pieces(const Model& model, Product product, uint32_t layer) const;

    Share kv_heads;
    Share hidden;
    Share intermediate;
    Share vocabulary;
    PerProduct<uint32_t> rows;
};

/// The TTU works on blocks of this many rows.
constexpr uint32_t kBlockRows = 32;

}  // namespace maia::llm
