#include "models/common/grants.hpp"

#include <algorithm>
#include <iterator>

namespace maia {

namespace {

/// The semaphore that an access counts, takes or signals, if it does.
std::optional<unsigned> semaphore_used_by(Address address, uint64_t size) {
    const Unit unit = maia_unit_at(address);
    const bool has_synchronizer =
        maia_is_xpu_address(address) && (unit == maia_device_unit(maia_unit_xpu(unit)) ||
                                         maia_unit_cluster(unit) < MAIA_MAX_CLUSTERS);
    const Address offset = address % MAIA_UNIT_SIZE - MAIA_SYNC_OFFSET;
    const Range registers{MAIA_SYNC__COUNT(0), MAIA_SYNC__ADD(MAIA_SYNC__ADD_COUNT) - 1};
    if (!has_synchronizer || !registers.contains(offset) || size != sizeof(uint32_t) ||
        offset % size != 0) {
        return std::nullopt;
    }
    return (offset - registers.first) / size % MAIA_SYNC__COUNT_COUNT;
}

}  // namespace

const Grants& Grants::none() {
    static const Grants instance;
    return instance;
}

std::optional<Grants::Passage> Grants::find(uint32_t context, Address address, Range bounds) const {
    if (context == 0) {
        return Passage{bounds, 0};
    }
    if (!is_open(context)) {
        return std::nullopt;
    }
    const auto& ranges = contexts_[context].ranges;
    auto above = ranges.upper_bound(address);
    if (above == ranges.begin() || std::prev(above)->second.last < address) {
        return std::nullopt;
    }
    const auto continues = [](auto lower, auto upper) {
        return lower->second.last + 1 == upper->first &&
               lower->second.displacement == upper->second.displacement;
    };
    auto lowest = std::prev(above);
    auto highest = lowest;
    while (lowest->first > bounds.first && lowest != ranges.begin() &&
           continues(std::prev(lowest), lowest)) {
        --lowest;
    }
    while (highest->second.last < bounds.last && above != ranges.end() &&
           continues(highest, above)) {
        highest = above++;
    }
    return Passage{
        {std::max(lowest->first, bounds.first), std::min(highest->second.last, bounds.last)},
        lowest->second.displacement};
}

bool Grants::allows(uint32_t context, Address address, uint64_t size) const {
    if (context == 0 || !is_open(context)) {
        return context == 0;
    }
    if (const auto number = semaphore_used_by(address, size)) {
        return contexts_[context].semaphores[*number] != 0;
    }
    for (Range rest = Range::at(address, size);;) {
        const auto passage = find(context, rest.first, rest);
        if (!passage || passage->range.last == rest.last) {
            return passage.has_value();
        }
        rest.first = passage->range.last + 1;
    }
}

void Grants::open(uint32_t context) {
    open_ |= uint64_t{1} << context;
    restamp(context);
}

void Grants::close(uint32_t context) {
    open_ &= ~(uint64_t{1} << context);
    contexts_[context] = {};
    restamp(context);
}

bool Grants::grant(uint32_t context, Range range, Address target) {
    auto& ranges = contexts_[context].ranges;
    const auto above = ranges.upper_bound(range.last);
    if (above != ranges.begin() && std::prev(above)->second.last >= range.first) {
        return false;
    }
    ranges.emplace_hint(above, range.first, Grant{range.last, target - range.first});
    return true;
}

void Grants::revoke(uint32_t context, Range range) {
    auto& ranges = contexts_[context].ranges;
    auto first = ranges.lower_bound(range.first);
    if (first != ranges.begin() && std::prev(first)->second.last >= range.first) {
        --first;
    }
    ranges.erase(first, ranges.upper_bound(range.last));
    restamp(context);
}

void Grants::declare_state(State& state) {
    state.field("contexts", contexts_);
    state.field("open", open_);
    for (uint32_t context = 1; context < MAIA_CONTEXTS; ++context) {
        restamp(context);
    }
}

void Grants::Grant::declare_state(State& state) {
    state.field("last", last);
    state.field("displacement", displacement);
}

void Grants::Context::declare_state(State& state) {
    state.field("ranges", ranges);
    state.field("semaphores", semaphores);
}

void Grants::restamp(uint32_t context) {
    stamps_[context] = is_open(context) ? ++last_stamp_ : kNoStamp;
}

}  // namespace maia
