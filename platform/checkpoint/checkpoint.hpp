// Saves and restores the time and every model, together with the state of whatever drives them.
// Call these from outside the kernel. Failures are InputErrors.
#pragma once

#include "platform/checkpoint/state_file.hpp"

namespace maia {

/// Fails at `place`, naming the first model that no checkpoint can hold, if there is one.
void check_models_can_be_saved(const Place& place);

/// `others` lists what is no model's.
void save_checkpoint(OutputFile& file, const Declare& others);

/// The models must be built as those that were saved were, and must not have run.
void restore_checkpoint(StateFile& file, const Declare& others);

}  // namespace maia
