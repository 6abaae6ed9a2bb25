#include "platform/report/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

namespace maia {

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::show(Seconds wall_time, Time simulated, uint64_t instructions) {
    if (on_terminal_ && wall_time >= kQuietFor) {
        fmt::print(stderr, "simulated {} and {} million instructions in {:.0f} s",
                   format_time(simulated), instructions / std::mega::num, wall_time.count());
        shown_ = true;
    }
}

void Progress::erase() {
    if (std::exchange(shown_, false)) {
        fmt::print(stderr, "\r\x1b[K");
    }
}

}  // namespace maia
