// A tile's tensor unit (TTU): matrix products within the tile's SRAM, accumulated in FP32.
// Sparsity is left out.
#pragma once

#include "models/compute/compute_engine.hpp"
#include "models/compute/config.hpp"

namespace maia {

class TensorUnit : public ComputeEngine {
public:
    TensorUnit(const sc_module_name& name, Unit tile, const TtuConfig& config, Bandwidth sram)
        : ComputeEngine(name, tile, MAIA_ENGINE_TTU, config.clock, sram), config_(config) {}

private:
    PieceSize piece_size(const Computation& work) const override;
    Cost cost_of(const Computation& work, const Piece& piece) const override;
    void compute(const Computation& work, const Piece& piece, SramPort& port) const override;

    unsigned rate_of(const DataType& type) const;

    TtuConfig config_;
};

}  // namespace maia
