#include "models/common/shake.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/common/random.hpp"

namespace maia {

Time shake(uint64_t who, Time time, Time longest) {
    if (!options().shake) {
        return {};
    }
    // Each seed makes some blocks sluggish throughout, and any block is so now and then. Pauses of
    // one size everywhere would average out, and leave the order as it was.
    constexpr uint64_t kSizes = 8;
    Random moment(fmt::format("{} {}", who, time.count()));
    const uint64_t halvings =
        std::min(Random(fmt::format("{}", who)).below(kSizes), moment.below(4 * kSizes));
    return Time(moment.below(longest.count() >> halvings));
}

}  // namespace maia
