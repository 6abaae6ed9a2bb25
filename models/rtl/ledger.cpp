#include "models/rtl/ledger.hpp"

#include <algorithm>
#include <bit>

namespace maia {

template <class Each>
void Ledger::for_each_line(Range range, Each each) {
    for (Address number = range.first / kLine; number <= range.last / kLine; ++number) {
        const Address line = number * kLine;
        const uint64_t low = std::max(line, range.first) - line;
        const uint64_t high = std::min(line + kLine - 1, range.last) - line;
        each(line, UINT64_MAX >> (kLine - 1 - high) & UINT64_MAX << low);
    }
}

void Ledger::add(Entry entry) {
    Entry& added = entries_.emplace_back(std::move(entry));
    added.open = added.data.size();
    bytes_ += added.open;
    for_each_line(Range::at(added.address, added.open), [&](Address line, uint64_t mask) {
        pieces_.emplace(std::pair(line, added.sequence), Piece{&added, mask});
    });
}

uint64_t Ledger::look_up(Range range, uint64_t limit, const Visitor& visit) const {
    uint64_t found = 0;
    for_each_line(range, [&](Address line, uint64_t wanted) {
        for (auto at = pieces_.lower_bound({line, 0});
             wanted != 0 && at != pieces_.end() && at->first < std::pair(line, limit); ++at) {
            const auto [entry, open] = at->second;
            for (uint64_t rest = open & wanted; rest != 0; rest &= rest - 1, ++found) {
                const Address address = line + std::countr_zero(rest);
                visit(address - range.first, *entry, entry->data[address - entry->address]);
            }
            wanted &= ~open;
        }
    });
    return found;
}

void Ledger::settle(Range range, uint64_t limit) {
    for_each_line(range, [&](Address line, uint64_t wanted) {
        auto at = pieces_.lower_bound({line, 0});
        while (wanted != 0 && at != pieces_.end() && at->first < std::pair(line, limit)) {
            auto& [entry, open] = at->second;
            const uint64_t both = open & wanted;
            entry->open -= std::popcount(both);
            wanted &= ~both;
            open &= ~both;
            at = open == 0 ? pieces_.erase(at) : std::next(at);
        }
    });
    while (!entries_.empty() && entries_.front().open == 0) {
        bytes_ -= entries_.front().data.size();
        entries_.pop_front();
    }
}

void Ledger::drop_before(uint64_t sequence) {
    while (oldest() != nullptr && oldest()->sequence < sequence) {
        settle(Range::at(oldest()->address, oldest()->data.size()), sequence);
    }
}

Range Ledger::first_open(const Entry& entry) const {
    const auto is_open = [&](Address address) {
        const auto found = pieces_.find({address - address % kLine, entry.sequence});
        return found != pieces_.end() && (found->second.open >> address % kLine & 1) != 0;
    };
    Range run{entry.address, 0};
    while (!is_open(run.first)) {
        ++run.first;
    }
    run.last = run.first;
    while (is_open(run.last + 1)) {
        ++run.last;
    }
    return run;
}

}  // namespace maia
