// A tile's vector processor (TVP): arithmetic on elements and on rows within the tile's SRAM, in
// FP32. It has a fixed set of operations, and runs no code.
#pragma once

#include "models/compute/compute_engine.hpp"
#include "models/compute/config.hpp"

namespace maia {

class VectorProcessor : public ComputeEngine {
public:
    VectorProcessor(const sc_module_name& name, Unit tile, const TvpConfig& config, Bandwidth sram)
        : ComputeEngine(name, tile, MAIA_ENGINE_TVP, config.clock, sram), config_(config) {}

private:
    PieceSize piece_size(const Computation& work) const override;
    Cost cost_of(const Computation& work, const Piece& piece) const override;
    void compute(const Computation& work, const Piece& piece, SramPort& port) const override;

    uint32_t unmasked_length(const Computation& work, const Piece& piece, SramPort& port) const;
    Rounding rounding_at(const Computation& work, const Coordinates& place) const;

    TvpConfig config_;
};

}  // namespace maia
