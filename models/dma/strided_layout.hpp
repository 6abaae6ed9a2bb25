// Where the bytes of a descriptor's operand lie. Free of SystemC.
#pragma once

#include <maia/regs/descriptor.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "models/common/address.hpp"

namespace maia {

/// The most that one descriptor may move.
constexpr uint64_t kMaxOperationBytes = uint64_t{1} << 40;

/// How many bytes the descriptor moves, or nothing if its element size or shape is not valid.
std::optional<uint64_t> operation_bytes(const maia_descriptor& descriptor);

/// An operand as a stream of bytes, its last axis running fastest, cut into runs of consecutive
/// addresses that are as long as they can be.
class StridedLayout {
public:
    /// The descriptor must move at least one byte.
    StridedLayout(const maia_descriptor& descriptor, const maia_operand& operand);

    /// Whether all its elements lie in the same unit, HBM region or host as the first.
    bool stays_in_its_area() const;

    Address address_of(uint64_t offset) const;

    /// How many runs the `bytes` from `offset` on touch.
    uint64_t count_runs(uint64_t offset, uint64_t bytes) const {
        return (offset + bytes - 1) / run_bytes_ - offset / run_bytes_ + 1;
    }

    /// Calls `visit(address, done, length)` for the runs of the `bytes` from `offset` on, where
    /// `done` counts the bytes already visited, until it returns false. Returns whether none did.
    template <class Visit>
    bool for_each_run(uint64_t offset, uint64_t bytes, Visit visit) const {
        uint64_t done = 0;
        while (done < bytes) {
            // Only the innermost axis is stepped; the others change too seldom to matter.
            const uint64_t run = (offset + done) / run_bytes_;
            uint64_t skip = (offset + done) % run_bytes_;
            Address address = address_of(run * run_bytes_);
            for (uint64_t left = axes_[0].count - run % axes_[0].count; left > 0 && done < bytes;
                 --left) {
                const uint64_t length = std::min(run_bytes_ - skip, bytes - done);
                if (!visit(address + skip, done, length)) {
                    return false;
                }
                done += length;
                address += axes_[0].stride;
                skip = 0;
            }
        }
        return true;
    }

private:
    struct Axis {
        uint64_t count = 1;
        uint64_t stride = 0;  ///< In two's complement, so that addresses wrap as they should.
    };

    Address first_;
    uint64_t run_bytes_;
    std::array<Axis, 4> axes_{};  ///< The innermost first.
    unsigned axis_count_ = 0;
};

}  // namespace maia
