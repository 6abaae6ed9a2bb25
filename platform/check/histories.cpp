#include "platform/check/histories.hpp"

#include <algorithm>

namespace maia {

namespace {

using TouchKind = Touch::Kind;

constexpr unsigned kRecentBits = 12;

/// Of entries and shadow nodes together.
constexpr size_t kLeastGarbage = 1 << 14;

bool publishes(TouchKind kind) {
    return kind == TouchKind::kFlag || kind == TouchKind::kAtomic;
}

/// Whether the two need an order.
bool conflict(const Touch& a, const Touch& b) {
    const auto [low, high] = std::minmax(a.kind, b.kind);
    const bool synchronize = (low == TouchKind::kLoad && publishes(high)) ||
                             (publishes(low) && high == TouchKind::kAtomic);
    const bool commute = low == TouchKind::kAdd && high == TouchKind::kAdd;
    return (a.writes() || b.writes()) && high != TouchKind::kPrepared && !synchronize && !commute;
}

}  // namespace

Histories::Histories()
    : entries_(kPrepared + 1), recent_(1 << kRecentBits), collect_at_(kLeastGarbage) {}

void Histories::begin(const Touch& touch, Actor& actor) {
    if (entries_.size() - spare_.size() + shadow_.node_count() >= collect_at_) {
        collect_garbage();
    }
    current_.touch = touch;
    current_.touch.actor = actor.number();
    current_.touch.epoch = actor.epoch();
    current_.knowledge = publishes(touch.kind) ? actor.release().knowledge : nullptr;
    actor_ = &actor;
    last_old_ = kNoList;
    flags_read_.clear();
}

void Histories::count_as_written(Range range) {
    shadow_.update(range, [](uint32_t list, Range) { return list == kEmpty ? kPrepared : list; });
}

uint32_t Histories::advance(uint32_t list, Range bytes) {
    if (!is_allowed(list, bytes)) {
        return list;
    }
    const Touch& touch = current_.touch;
    const bool replaces_all = touch.writes() && touch.kind != TouchKind::kAdd;
    current_.next = replaces_all ? kEmpty : without_superseded(list);
    last_old_ = list;
    return last_new_ = add(current_);
}

bool Histories::is_allowed(uint32_t list, Range bytes) {
    const Touch& touch = current_.touch;
    const bool needs_contents = !touch.writes() || touch.kind == TouchKind::kAdd;
    if (list == kEmpty && needs_contents) {
        note(std::nullopt, bytes);
        return false;
    }
    bool allowed = true;
    for (; list != kEmpty; list = entries_[list].next) {
        const auto& [earlier, next, knowledge] = entries_[list];
        if (actor_->follows(earlier.actor, earlier.epoch)) {
            continue;
        }
        if (conflict(earlier, touch)) {
            note(earlier, bytes);
            allowed = false;
        } else if (touch.kind == TouchKind::kLoad && knowledge) {
            flags_read_.push_back({earlier.actor, earlier.epoch, knowledge});
        }
    }
    return allowed;
}

void Histories::note(const std::optional<Touch>& earlier, Range bytes) {
    if (!finding_) {
        finding_ = {current_.touch, earlier, {bytes}};
    } else if (finding_->access == current_.touch && finding_->earlier == earlier) {
        finding_->bytes.push_back(bytes);
    }
}

/// Whatever would race with an access that is left out would race with the current one too.
uint32_t Histories::without_superseded(uint32_t list) {
    if (list <= kPrepared) {
        return list;
    }
    const uint32_t rest = without_superseded(entries_[list].next);
    const Touch& earlier = entries_[list].touch;
    const bool is_alike =
        current_.touch.writes() ? earlier.kind == TouchKind::kAdd : !earlier.writes();
    if (is_alike && actor_->follows(earlier.actor, earlier.epoch)) {
        return rest;
    }
    return rest == entries_[list].next ? list : add({earlier, rest, entries_[list].knowledge});
}

uint32_t Histories::add(const Entry& entry) {
    const Touch& touch = entry.touch;
    uint64_t hash = 0;
    for (const uint64_t part : {uint64_t{touch.actor} << 32 | static_cast<uint32_t>(touch.epoch),
                                touch.code.pc, uint64_t{entry.next}}) {
        hash = (hash + part) * 0x9e3779b97f4a7c15;
    }
    uint32_t& recent = recent_[hash >> (64 - kRecentBits)];
    if (entries_[recent].next == entry.next && entries_[recent].touch == touch) {
        return recent;
    }
    if (spare_.empty()) {
        recent = entries_.size();
        entries_.push_back(entry);
    } else {
        recent = spare_.back();
        spare_.pop_back();
        entries_[recent] = entry;
    }
    return recent;
}

void Histories::collect_garbage() {
    std::vector<bool> is_used(entries_.size());
    is_used[kEmpty] = is_used[kPrepared] = true;
    shadow_.compact([&](uint32_t list) {
        for (; !is_used[list]; list = entries_[list].next) {
            is_used[list] = true;
        }
    });
    spare_.clear();
    for (uint32_t number = 0; number < entries_.size(); ++number) {
        if (!is_used[number]) {
            entries_[number].knowledge.reset();
            spare_.push_back(number);
        }
    }
    std::ranges::fill(recent_, kEmpty);
    collect_at_ = 2 * (entries_.size() - spare_.size() + shadow_.node_count()) + kLeastGarbage;
}

}  // namespace maia
