#include "platform/check/sync_order.hpp"

#include <maia/field.h>

#include <algorithm>

namespace maia {

namespace {

/// Of one semaphore. Each may keep a whole vector clock alive.
constexpr size_t kMostSignalsApart = 1 << 14;

}  // namespace

void SyncOrder::signal(unsigned semaphore, uint32_t amount, Stamp stamp) {
    append(semaphore, amount, std::move(stamp));
    open_barriers();
}

void SyncOrder::set(unsigned semaphore, uint32_t count, Stamp stamp) {
    if (const auto found = semaphores_.find(semaphore); found != semaphores_.end()) {
        found->second.count = 0;
        found->second.signals.clear();
    }
    signal(semaphore, count, std::move(stamp));
}

void SyncOrder::append(unsigned number, uint64_t amount, Stamp stamp) {
    if (amount == 0) {
        return;
    }
    Semaphore& semaphore = semaphores_[number];
    semaphore.count += amount;
    if (semaphore.signals.size() < kMostSignalsApart) {
        semaphore.signals.push_back({amount, std::move(stamp)});
        return;
    }
    if (semaphore.overflow == nullptr) {
        semaphore.overflow = &actors_.add();
    }
    Signal& newest = semaphore.signals.back();
    semaphore.overflow->acquire(newest.stamp);
    semaphore.overflow->acquire(stamp);
    newest = {newest.amount + amount, semaphore.overflow->release()};
}

void SyncOrder::take(unsigned semaphore, uint64_t amount, Actor& taker) {
    auto& [count, signals, overflow] = semaphores_[semaphore];
    while (amount != 0 && !signals.empty()) {
        Signal& oldest = signals.front();
        const uint64_t taken = std::min(amount, oldest.amount);
        taker.acquire(oldest.stamp);
        amount -= taken;
        count -= taken;
        oldest.amount -= taken;
        if (oldest.amount == 0) {
            signals.pop_front();
        }
    }
}

void SyncOrder::observe(unsigned semaphore, uint64_t count, Actor& observer) {
    for (const Signal& signal : semaphores_[semaphore].signals) {
        if (count == 0) {
            break;
        }
        observer.acquire(signal.stamp);
        count -= std::min(count, signal.amount);
    }
}

void SyncOrder::write(uint64_t offset, uint32_t value) {
    if (offset == MAIA_SYNC__INTR_ENABLE) {
        enabled_ = value;
    }
    for (unsigned index = 0; index < thresholds_.size(); ++index) {
        if (offset == MAIA_SYNC__THRESHOLD__CONTROL(index)) {
            thresholds_[index].control = value;
        } else if (offset == MAIA_SYNC__THRESHOLD__COUNT(index)) {
            thresholds_[index].count = value;
        }
    }
    for (unsigned index = 0; index < barriers_.size(); ++index) {
        if (offset == MAIA_SYNC__BARRIER__CONTROL(index)) {
            barriers_[index].control = value;
            open_barriers();
        }
    }
}

void SyncOrder::read(uint64_t offset, uint32_t value, Actor& reader) {
    const uint32_t pending = offset == MAIA_SYNC__INTR_STATE ? value : 0;
    for (unsigned index = 0; index < thresholds_.size(); ++index) {
        const auto [control, count] = thresholds_[index];
        const unsigned semaphore =
            MAIA_FIELD_GET(MAIA_SYNC__THRESHOLDX__CONTROL__SEMAPHORE, control);
        if ((MAIA_FIELD_GET(MAIA_SYNC__INTR_STATE__THRESHOLD, pending) >> index & 1) != 0 &&
            (control & MAIA_SYNC__THRESHOLDX__CONTROL__ENABLE_bm) != 0 &&
            semaphores_[semaphore].count >= count) {
            observe(semaphore, count, reader);
        }
    }
    for (unsigned index = 0; index < barriers_.size(); ++index) {
        if ((MAIA_FIELD_GET(MAIA_SYNC__INTR_STATE__BARRIER, pending) >> index & 1) != 0 ||
            offset == MAIA_SYNC__BARRIER__GENERATION(index)) {
            reader.acquire(barriers_[index].opening);
        }
    }
}

void SyncOrder::open_barriers() {
    for (auto& [control, actor, opening] : barriers_) {
        const unsigned parties = MAIA_FIELD_GET(MAIA_SYNC__BARRIERX__CONTROL__PARTIES, control);
        const unsigned arrive = MAIA_FIELD_GET(MAIA_SYNC__BARRIERX__CONTROL__ARRIVE, control);
        const unsigned release = MAIA_FIELD_GET(MAIA_SYNC__BARRIERX__CONTROL__RELEASE, control);
        const uint64_t rounds = parties != 0 ? semaphores_[arrive].count / parties : 0;
        if (rounds == 0) {
            continue;
        }
        if (actor == nullptr) {
            actor = &actors_.add();
        }
        take(arrive, rounds * parties, *actor);
        opening = actor->release();
        for (unsigned party = 0; party < parties; ++party) {
            append(release + party, rounds, opening);
        }
    }
}

}  // namespace maia
