#include "platform/host/allocator.hpp"

#include <algorithm>

namespace maia {

Allocator::Allocator(Address base, uint64_t size, uint64_t unit)
    : base_(base), size_(size), unit_(unit), gaps_{{base, size}} {}

std::optional<Address> Allocator::allocate(uint64_t size) {
    const auto gap =
        std::ranges::find_if(gaps_, [size](const auto& entry) { return entry.second >= size; });
    if (gap == gaps_.end()) {
        return std::nullopt;
    }
    const auto [address, room] = *gap;
    const uint64_t taken = room_taken(address, size);
    gaps_.erase(gap);
    if (room > taken) {
        gaps_[address + taken] = room - taken;
    }
    allocations_[address] = size;
    return address;
}

std::optional<uint64_t> Allocator::free(Address address) {
    const auto allocation = allocations_.extract(address);
    if (!allocation) {
        return std::nullopt;
    }
    const uint64_t taken = room_taken(address, allocation.mapped());
    const auto above = gaps_.extract(address + taken);
    const auto gap = gaps_.emplace(address, taken + (above ? above.mapped() : 0)).first;
    if (gap != gaps_.begin()) {
        if (auto& [start, room] = *std::prev(gap); start + room == address) {
            room += gap->second;
            gaps_.erase(gap);
        }
    }
    return taken;
}

bool Allocator::holds(Address address, uint64_t size) const {
    const auto above = allocations_.upper_bound(address);
    if (above == allocations_.begin()) {
        return false;
    }
    const auto [start, length] = *std::prev(above);
    return address - start <= length && size <= length - (address - start);
}

uint64_t Allocator::largest_gap() const {
    uint64_t largest = 0;
    for (const auto& [address, room] : gaps_) {
        largest = std::max(largest, room);
    }
    return largest;
}

uint64_t Allocator::bytes_taken() const {
    uint64_t taken = size_;
    for (const auto& [address, size] : gaps_) {
        taken -= size;
    }
    return taken;
}

void Allocator::declare_state(State& state) {
    state.field("base", base_);
    state.field("size", size_);
    state.field("unit", unit_);
    state.field("gaps", gaps_);
    state.field("allocations", allocations_);
}

uint64_t Allocator::room_taken(Address address, uint64_t size) const {
    return std::min((size + unit_ - 1) / unit_ * unit_, base_ + size_ - address);
}

}  // namespace maia
