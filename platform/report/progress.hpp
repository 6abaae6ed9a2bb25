// A line that shows how a long run is getting on, if standard error is a terminal. Free of SystemC.
#pragma once

#include <chrono>
#include <cstdint>

#include "models/common/time.hpp"

namespace maia {

class Progress {
public:
    using Seconds = std::chrono::duration<double>;

    /// A run that is shorter than this shows nothing.
    static constexpr Seconds kQuietFor{2};

    Progress();

    /// Call `erase` first.
    void show(Seconds wall_time, Time simulated, uint64_t instructions);

    /// Call it before anything else is printed.
    void erase();

private:
    bool on_terminal_;
    bool shown_ = false;
};

}  // namespace maia
