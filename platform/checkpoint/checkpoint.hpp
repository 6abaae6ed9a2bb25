// Saves and restores the time and every model, together with the state of whatever drives them.
// Call these from outside the kernel. Failures are InputErrors.
#pragma once

#include <optional>
#include <string>

#include "platform/checkpoint/state_file.hpp"

namespace maia {

/// "xpu0.engine cannot be saved: ...", for the first model that no checkpoint could hold just now.
std::optional<std::string> obstacle_to_saving();

/// There must be no obstacle. `others` lists what is no model's.
void save_checkpoint(OutputFile& file, const Declare& others);

/// The models must be built as those that were saved were, and must not have run.
void restore_checkpoint(StateFile& file, const Declare& others);

}  // namespace maia
