// One AXI burst that a design has asked for: its addresses, its data and its outcome.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/rtl/axi_pins.hpp"

namespace maia {

struct AxiBurst {
    Direction direction = Direction::kRead;
    Address address = 0;
    unsigned beats = 0;
    unsigned size = 0;  ///< Of a beat, in bytes.
    axi::BurstType type = axi::kIncrementing;
    bool is_modifiable = false;
    uint64_t id = 0;
    uint64_t user = 0;
    bool is_doomed = false;  ///< By stress: it ends in an error, and touches nothing.

    /// `size` bytes for each beat, and a bit for each of those that counts.
    std::vector<uint8_t> data;
    std::vector<uint64_t> strobes;
    bool has_gaps = false;  ///< Whether any byte that a beat may use does not count.

    unsigned beats_moved = 0;  ///< Over the pins.
    Time asked_at{};
    Time answered_at{};
    Response response = Response::kOk;

    /// The multiple of `size` at which a beat's bytes lie.
    Address word_of(unsigned beat) const {
        const Address first = address & ~Address{size - 1};
        switch (type) {
            case axi::kFixed: return first;
            case axi::kIncrementing: return first + Address{beat} * size;
            case axi::kWrapping: break;
        }
        const Address within = Address{beats} * size - 1;
        return (first & ~within) | ((first + Address{beat} * size) & within);
    }

    /// The bytes of that word which the beat may use: an unaligned address leaves out the first.
    uint64_t lanes_of(unsigned beat) const {
        const bool starts_at_address = beat == 0 || type == axi::kFixed;
        return low_bits(size) & ~low_bits(starts_at_address ? address & (size - 1) : 0);
    }

    /// All the addresses that it may touch.
    Range range() const {
        const uint64_t bytes = uint64_t{beats} * size;
        switch (type) {
            case axi::kFixed: return {address, word_of(0) + size - 1};
            case axi::kIncrementing: return {address, word_of(0) + bytes - 1};
            case axi::kWrapping: break;
        }
        return Range::at(address & ~(bytes - 1), bytes);
    }

    /// Calls `visit(address, bytes)` for each run of bytes that count, in order. A run ends with
    /// its beat unless the burst is incrementing and modifiable.
    template <class Visit>
    void for_each_run(Visit visit) {
        const bool merges = is_modifiable && type == axi::kIncrementing;
        if (merges && !has_gaps) {
            visit(address, std::span(data).subspan(address & (size - 1)));
            return;
        }
        Address start = 0;
        std::span<uint8_t> run;
        for (unsigned beat = 0; beat < beats; ++beat) {
            for (uint64_t mask = strobes[beat]; mask != 0;) {
                const unsigned first = std::countr_zero(mask);
                const unsigned count = std::countr_one(mask >> first);
                mask &= ~low_bits(first + count);
                uint8_t* const bytes = &data[size_t{beat} * size + first];
                if (merges && run.data() + run.size() == bytes) {
                    run = {run.data(), run.size() + count};
                    continue;
                }
                if (!run.empty()) {
                    visit(start, run);
                }
                start = word_of(beat) + first;
                run = {bytes, count};
            }
        }
        if (!run.empty()) {
            visit(start, run);
        }
    }
};

}  // namespace maia
