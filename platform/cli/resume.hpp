// What a checkpoint keeps of the command that wrote it, so that `maia-vp resume` can carry on.
#pragma once

#include "models/common/state.hpp"
#include "platform/cli/options.hpp"

namespace maia {

/// Lists the command line, the configuration and the input files, for writing to `checkpoint`.
void declare_origin(State& state, const Options& options, const std::filesystem::path& checkpoint);

/// Opens the checkpoint that `resume` was given, and returns the options of the command that wrote
/// it, changed by those of `resume`. The process moves to that command's folder. Throws InputError.
Options resumed_options(const Options& typed);

}  // namespace maia
