// Guesses the step of a TTU or a TVP that a descriptor came from.
#pragma once

#include <optional>

#include "platform/assembly/lifting.hpp"

namespace maia {

/// The descriptor must have no flaw.
std::optional<Phrase> guess_computation(const maia_descriptor& descriptor,
                                        const BufferMap& buffers);

}  // namespace maia
