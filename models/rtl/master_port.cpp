#include "models/rtl/master_port.hpp"

#include <fmt/format.h>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"

namespace maia {

namespace {

/// With few, a source and a destination some megabytes apart would evict each other at each burst.
constexpr unsigned kDmiWindows = 1024;

}  // namespace

MasterPort::MasterPort(const MasterSpec& spec, Initiator who, unsigned index)
    : bus(fmt::format("master{}", index).c_str(), std::move(who), kDmiWindows),
      windows_(spec.windows) {
    bus.initiator.handle += index;
}

std::optional<Address> MasterPort::offset_for(Range range) const {
    for (const MasterWindow& window : windows_) {
        if (Range::at(window.from, window.size)
                .contains(range.first, range.last - range.first + 1)) {
            return window.to - window.from;
        }
    }
    return windows_.empty() ? std::optional<Address>(0) : std::nullopt;
}

void MasterPort::report_outside_windows(Range range, Direction direction, Time time) const {
    emit(GuestError{.time = time,
                    .initiator = &bus.initiator,
                    .what = fmt::format("{} {:#x} to {:#x}, which no window of its master holds",
                                        direction == Direction::kRead ? "read" : "wrote",
                                        range.first, range.last),
                    .note = "the plug-in's 'windows' say where its addresses lead"});
}

}  // namespace maia
