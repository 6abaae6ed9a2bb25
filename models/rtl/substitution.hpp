// Puts a plug-in block in the place of a model, or beside it.
#pragma once

#include <memory>
#include <optional>

#include "models/package/seam.hpp"
#include "models/rtl/block_spec.hpp"

namespace maia {

struct Substitution {
    BlockSpec device;

    /// Whether the device follows a reference, which then takes the place instead.
    bool lockstep = false;

    /// The reference, unless it is the model itself.
    std::optional<BlockSpec> reference{};
};

/// Lasts as long as the model does.
class Substitute {
public:
    /// Call it before the simulation begins, on a block that has a seam. Throws BindError.
    Substitute(Component& model, Substitution substitution);
    ~Substitute();

    /// Whether reports still hear of the steps of a queue, or the counts of a synchronizer.
    bool keeps_reports_informed() const { return keeps_reports_informed_; }

private:
    std::unique_ptr<Seam> seam_;
    std::unique_ptr<Component> block_;
    std::unique_ptr<Component> wiring_;
    bool keeps_reports_informed_ = true;
};

/// The ports of models/rtl/sv's synchronizer or DMA engine, built into `library`.
BlockSpec stock_rtl(Seam::Kind kind, const std::filesystem::path& library, Frequency clock);

}  // namespace maia
