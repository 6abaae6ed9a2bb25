// The set of bytes that one descriptor has touched. Free of SystemC.
//
// An engine may touch millions of small runs. This finds the strides among them again, so that
// their order does not matter: the runs of a transposition come out as one range.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/common/address.hpp"

namespace maia {

class TouchedBytes {
public:
    void add(Address address, uint64_t size) {
        if (address != run_.address + run_.size) {
            close_run();
            run_.address = address;
        }
        run_.size += size;
    }

    bool is_empty() const { return run_.size == 0; }

    /// Whether it is time to drain it: runs with no pattern take room.
    bool is_full() const { return closed_.size() >= kMostClosed; }

    /// Calls `visit(range)` for ranges that cover exactly the set, perhaps twice, and empties it.
    template <class Visit>
    void drain(Visit visit) {
        close_all();
        for (Block& block : closed_) {
            block.simplify();
            const auto& [inner, middle, outer] = block.axes;
            for (uint64_t plane = 0; plane < outer.count; ++plane) {
                for (uint64_t row = 0; row < middle.count; ++row) {
                    Address address = block.address + plane * outer.stride + row * middle.stride;
                    for (uint64_t run = 0; run < inner.count; ++run, address += inner.stride) {
                        visit(Range::at(address, block.size));
                    }
                }
            }
        }
        closed_.clear();
    }

private:
    static constexpr size_t kAxes = 3;
    static constexpr size_t kMostClosed = 4096;

    struct Axis {
        uint64_t stride = 0;  ///< In two's complement.
        uint64_t count = 1;

        bool operator==(const Axis&) const = default;
    };

    /// A run, repeated along each axis. With a size of 0 it is nothing.
    struct Block {
        Address address = 0;
        uint64_t size = 0;
        std::array<Axis, kAxes> axes{};

        /// Makes the run as long as it can be, and puts the smallest strides first.
        void simplify();
    };

    struct Run {
        Address address = 0;
        uint64_t size = 0;
    };

    void close_run() {
        Block& row = open_[0];
        Axis& axis = row.axes[0];
        if (run_.size == row.size && run_.address == row.address + axis.stride * axis.count) {
            ++axis.count;
        } else if (run_.size != 0) {
            place({run_.address, run_.size}, 0);
        }
        run_.size = 0;
    }

    void place(const Block& block, size_t axis);
    void close_all();

    Run run_;
    std::array<Block, kAxes> open_{};  ///< Each may still grow along the axis of its index.
    std::vector<Block> closed_;
};

}  // namespace maia
