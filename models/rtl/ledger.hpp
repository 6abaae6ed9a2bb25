// The bytes that one block has read, or written, and that another has yet to. The two may cut them
// into different transactions, in any order. Free of SystemC.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "models/common/address.hpp"

namespace maia {

/// What lockstep remembers of a transaction besides its bytes.
struct Provenance;

class Ledger {
public:
    struct Entry {
        uint64_t sequence = 0;  ///< It rises from one entry to the next.
        Address address = 0;
        std::vector<uint8_t> data;
        std::shared_ptr<const Provenance> provenance;
        uint64_t open = 0;  ///< How many of its bytes have not been settled.
    };

    /// Is told of the entry that holds the byte at `index` of a range, and of its value there.
    using Visitor = std::function<void(size_t index, const Entry& entry, uint8_t value)>;

    void add(Entry entry);

    /// Visits, for each byte of the range, the oldest entry from before `limit` in which that byte
    /// is open. Returns how many bytes have one.
    uint64_t look_up(Range range, uint64_t limit, const Visitor& visit) const;

    /// Closes those same bytes.
    void settle(Range range, uint64_t limit);

    void drop_before(uint64_t sequence);

    /// The oldest entry that has an open byte, or null.
    const Entry* oldest() const { return entries_.empty() ? nullptr : &entries_.front(); }

    /// Roughly how much of the host's memory it takes.
    uint64_t weight() const { return bytes_ + (entries_.size() + pieces_.size()) * kOverhead; }

    /// The first run of open bytes in an entry that has any.
    Range first_open(const Entry& entry) const;

private:
    static constexpr uint64_t kLine = 64;
    static constexpr uint64_t kOverhead = 96;

    /// An entry's share of one line of addresses.
    struct Piece {
        Entry* entry;
        uint64_t open;  ///< A bit a byte.
    };

    /// Calls `each(line, mask)` for the lines of a range.
    template <class Each>
    static void for_each_line(Range range, Each each);

    std::deque<Entry> entries_;
    uint64_t bytes_ = 0;
    std::map<std::pair<Address, uint64_t>, Piece> pieces_;  ///< By line, and then by sequence.
};

}  // namespace maia
