#include "platform/check/clocks.hpp"

#include <algorithm>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"

namespace maia {

namespace {

/// Knowledge grows by this many actors, so that the compiler makes vector code of a merge.
constexpr size_t kActorsAtOnce = 16;

void merge_knowledge(Epoch* __restrict own, const Epoch* __restrict other, size_t count) {
    for (size_t first = 0; first < count; first += kActorsAtOnce) {
        for (size_t index = 0; index < kActorsAtOnce; ++index) {
            const Epoch mine = own[first + index];
            const Epoch theirs = other[first + index];
            own[first + index] = mine < theirs ? theirs : mine;
        }
    }
}

}  // namespace

Stamp Actor::release() {
    if (epoch_ == INT32_MAX) {
        emit(SimulatorLimit{
            "--check follows at most 2^31 synchronizing steps of one core or queue"});
        return {number_, epoch_, knowledge_};
    }
    return {number_, epoch_++, knowledge_};
}

void Actor::learn(const Stamp& stamp) {
    if (knowledge_.use_count() > 1) {
        knowledge_ = std::make_shared<Knowledge>(*knowledge_);
    }
    Knowledge& own = *knowledge_;
    const Knowledge& other = *stamp.knowledge;
    own.resize(
        std::max({own.size(), other.size(), (stamp.actor / kActorsAtOnce + 1) * kActorsAtOnce}));
    merge_knowledge(own.data(), other.data(), other.size());
    own[stamp.actor] = stamp.epoch;
}

}  // namespace maia
