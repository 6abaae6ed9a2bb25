// The place from which a run can be steered. Free of SystemC.
#pragma once

namespace maia {

/// A probe event: Simulation::run_until has begun or been woken, and has yet to move time. It comes
/// from outside the kernel, so its listener, unlike others, may touch the models.
struct TimeStands {};

}  // namespace maia
