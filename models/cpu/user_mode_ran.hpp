#pragma once

#include "models/common/time.hpp"

namespace maia {

/// A probe event: a core has taken a step, and is still at work in user mode.
struct UserModeRan {
    Time time;
};

}  // namespace maia
