// --rtl, --lockstep and --waves, and the plug-ins that replace a block.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "models/common/probe.hpp"
#include "models/rtl/lockstep.hpp"
#include "platform/cosimulation/choices.hpp"
#include "platform/cosimulation/wave_recorder.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/node/node.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

class Cosimulation {
public:
    using Say = std::function<void(const std::string&)>;

    /// Makes the substitutions in a node that has yet to run. It changes no file of the user's.
    /// Throws InputError.
    Cosimulation(const CosimulationChoices& choices, const PlatformConfig& config, Node& node,
                 Simulation& simulation, CoreSources& sources, Say say);

    /// Null without --waves.
    const std::filesystem::path* waves_target() const;

    /// Lets RTL that is behind its model catch up, unless the run was cut short, and says what was
    /// compared. Returns how the run has ended, in the light of that.
    RunEnded conclude(const RunEnded& ending, const std::function<bool()>& is_interrupted);

    /// Throws InputError.
    void write_waves();

private:
    void find_blocks(Node& node);
    void record_waves(const CosimulationChoices& choices);
    void on_difference(const LockstepDifference& difference);
    std::string save_history(const Lockstep& lockstep) const;
    void summarize() const;

    Simulation& simulation_;
    CoreSources& sources_;
    Say say_;

    std::vector<Block*> blocks_;
    std::vector<Lockstep*> locksteps_;
    std::map<const Block*, WaveRecorder> recorders_;
    std::optional<WaveFile> waves_;

    /// The first difference, or the first failure of a block.
    std::optional<RunEnded> verdict_;
    Listener<LockstepDifference> differences_{[this](const auto& event) { on_difference(event); }};
    Listener<BlockFailed> failures_;
};

}  // namespace maia
