#include "models/dma/transfer.hpp"

#include <algorithm>
#include <bit>

#include "models/common/options.hpp"

namespace maia {

namespace {

constexpr unsigned kLastAxis = MAIA_DESCRIPTOR_AXES - 1;

bool has_index(const maia_descriptor& descriptor) {
    return descriptor.opcode == MAIA_OPCODE_GATHER || descriptor.opcode == MAIA_OPCODE_SCATTER;
}

bool has_mode(const maia_descriptor& descriptor, unsigned mode) {
    return (descriptor.mode & mode) != 0;
}

uint64_t padding_along(const maia_descriptor& descriptor, unsigned axis) {
    return uint64_t{descriptor.pad_before[axis]} + descriptor.pad_after[axis];
}

bool is_mx(unsigned code) {
    const DataType* type = find_data_type(code);
    return type != nullptr && type->is_mx();
}

unsigned size_of_value(const maia_descriptor& descriptor, unsigned code) {
    const DataType* type = find_data_type(code);
    return type != nullptr ? type->scalar.size : descriptor.element_size;
}

bool types_are_valid(const maia_descriptor& descriptor) {
    if (descriptor.source_lane >= (is_mx(descriptor.source_type) ? kBlockElements : 1)) {
        return false;
    }
    if (descriptor.source_type == MAIA_TYPE_RAW && descriptor.destination_type == MAIA_TYPE_RAW) {
        return descriptor.mode == 0;
    }
    return find_data_type(descriptor.source_type) != nullptr &&
           find_data_type(descriptor.destination_type) != nullptr && descriptor.element_size == 0;
}

bool size_is_valid(const maia_descriptor& descriptor) {
    const unsigned size = std::max(size_of_value(descriptor, descriptor.source_type),
                                   size_of_value(descriptor, descriptor.destination_type));
    return std::has_single_bit(size) && size <= sizeof descriptor.pattern &&
           element_count(descriptor) <= kMaxOperationBytes / size;
}

bool index_is_valid(const maia_descriptor& descriptor) {
    return has_index(descriptor) ? descriptor.index_axis <= kLastAxis
                                 : descriptor.index_address == 0;
}

bool padding_is_valid(const maia_descriptor& descriptor) {
    for (unsigned axis = 0; axis <= kLastAxis; ++axis) {
        const bool can_have_none = descriptor.opcode == MAIA_OPCODE_FILL ||
                                   (has_index(descriptor) && axis == descriptor.index_axis);
        if (padding_along(descriptor, axis) > (can_have_none ? 0 : descriptor.shape[axis])) {
            return false;
        }
    }
    return true;
}

bool forms_whole_blocks(const maia_descriptor& descriptor) {
    for (unsigned axis = 0; axis <= kLastAxis; ++axis) {
        const uint64_t stride = descriptor.destination.stride[axis];
        const bool is_indexed =
            descriptor.opcode == MAIA_OPCODE_SCATTER && axis == descriptor.index_axis;
        const bool fits =
            axis == kLastAxis ? stride == 1 && !is_indexed : stride % kBlockElements == 0;
        if (!fits && (descriptor.shape[axis] > 1 || is_indexed)) {
            return false;
        }
    }
    return true;
}

/// Where an address lies among the like places of its XPU, and how far apart those are.
struct Siblings {
    unsigned own = 0;
    unsigned count = 0;
    uint64_t spacing = 0;
};

Siblings sibling_clusters(Address address) {
    if (!maia_is_xpu_address(address)) {
        return {};
    }
    const Unit unit = maia_unit_at(address);
    if (const uint64_t region =
            (address - maia_hbm_base(maia_unit_xpu(unit), 0)) / MAIA_HBM_REGION_SIZE;
        region < MAIA_MAX_HBM_REGIONS) {
        return {static_cast<unsigned>(region), MAIA_MAX_HBM_REGIONS, MAIA_HBM_REGION_SIZE};
    }
    return maia_unit_cluster(unit) < MAIA_MAX_CLUSTERS
               ? Siblings{maia_unit_cluster(unit), MAIA_MAX_CLUSTERS, MAIA_GROUP_SIZE}
               : Siblings{};
}

Siblings sibling_tiles(Address address) {
    const Unit unit = maia_unit_at(address);
    const bool in_tile = maia_is_xpu_address(address) &&
                         maia_unit_cluster(unit) < MAIA_MAX_CLUSTERS &&
                         maia_unit_level(unit) == MAIA_LEVEL_TILE;
    return in_tile ? Siblings{maia_unit_tile(unit), MAIA_MAX_TILES, MAIA_UNIT_SIZE} : Siblings{};
}

std::vector<uint64_t> spread(std::vector<uint64_t> displacements, uint32_t mask,
                             const Siblings& siblings) {
    if (mask == 0) {
        return displacements;
    }
    std::vector<uint64_t> wider;
    for (const uint64_t displacement : displacements) {
        for (uint32_t rest = mask; rest != 0; rest &= rest - 1) {
            const uint64_t number = std::countr_zero(rest);
            wider.push_back(displacement + (number - siblings.own) * siblings.spacing);
        }
    }
    return wider;
}

bool is_in_xpu(Address address, Unit unit) {
    return Range::at(maia_xpu_base(maia_unit_xpu(unit)), MAIA_XPU_SIZE).contains(address);
}

}  // namespace

std::optional<maia_queue_error> find_flaw(const maia_descriptor& descriptor, Unit engine) {
    const bool is_fill = descriptor.opcode == MAIA_OPCODE_FILL;
    if (descriptor.opcode != MAIA_OPCODE_COPY && !is_fill && !has_index(descriptor)) {
        return MAIA_QUEUE_ERROR_OPCODE;
    }
    if (!types_are_valid(descriptor)) {
        return MAIA_QUEUE_ERROR_TYPES;
    }
    if (!size_is_valid(descriptor) || !index_is_valid(descriptor)) {
        return MAIA_QUEUE_ERROR_OPERAND;
    }
    if (!padding_is_valid(descriptor)) {
        return MAIA_QUEUE_ERROR_PADDING;
    }
    if (element_count(descriptor) == 0) {
        return std::nullopt;
    }
    if (is_mx(descriptor.destination_type) && !forms_whole_blocks(descriptor)) {
        return MAIA_QUEUE_ERROR_BLOCKS;
    }
    if (!StridedLayout(descriptor, Direction::kWrite).stays_in_its_area() ||
        (!is_fill && !StridedLayout(descriptor, Direction::kRead).stays_in_its_area())) {
        return MAIA_QUEUE_ERROR_OPERAND;
    }
    const Address destination = descriptor.destination.address;
    if (descriptor.multicast_clusters >> sibling_clusters(destination).count != 0 ||
        descriptor.multicast_tiles >> sibling_tiles(destination).count != 0) {
        return MAIA_QUEUE_ERROR_MULTICAST;
    }
    if (has_mode(descriptor, MAIA_DESCRIPTOR__MODE__ADD_bm) && !is_in_xpu(destination, engine)) {
        return MAIA_QUEUE_ERROR_ADD;
    }
    return std::nullopt;
}

uint64_t element_count(const maia_descriptor& descriptor) {
    __uint128_t count = 1;
    for (const uint32_t length : descriptor.shape) {
        // Held just past the limit, since a later axis may still be empty.
        count = std::min<__uint128_t>(count * length, kMaxOperationBytes + 1);
    }
    return static_cast<uint64_t>(count);
}

uint64_t bytes_written(const maia_descriptor& descriptor) {
    const uint64_t elements = element_count(descriptor);
    const uint64_t row = std::max(descriptor.shape[kLastAxis], 1U);
    const DataType* type = find_data_type(descriptor.destination_type);
    const uint64_t copies = uint64_t{1} *
                            std::max(std::popcount(descriptor.multicast_clusters), 1) *
                            std::max(std::popcount(descriptor.multicast_tiles), 1);
    return copies * (type != nullptr ? elements / row * type->row_bytes(row)
                                     : elements * descriptor.element_size);
}

Transfer::Transfer(const maia_descriptor& operation)
    : descriptor(operation),
      elements(element_count(operation)),
      source(operation, Direction::kRead),
      destination(operation, Direction::kWrite),
      source_type(find_data_type(operation.source_type)),
      destination_type(find_data_type(operation.destination_type)),
      value_size(size_of_value(operation, operation.source_type)),
      has_source(operation.opcode != MAIA_OPCODE_FILL),
      is_padded(false),
      adds(has_mode(operation, MAIA_DESCRIPTOR__MODE__ADD_bm)),
      converts(source_type != destination_type || is_mx(operation.source_type)) {
    for (unsigned axis = 0; axis <= kLastAxis; ++axis) {
        is_padded |= padding_along(operation, axis) != 0;
    }
    if (has_mode(operation, MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm)) {
        rounding = Rounding::stochastic(options().seed, operation.seed);
    }
    const Address address = operation.destination.address;
    displacements = spread(spread({0}, operation.multicast_clusters, sibling_clusters(address)),
                           operation.multicast_tiles, sibling_tiles(address));
}

uint64_t Transfer::chunk_length(uint64_t first) const {
    const uint64_t widest = std::max({uint64_t{value_size}, destination.bytes_an_element(),
                                      has_source ? source.bytes_an_element() : 0});
    uint64_t end = first + kChunkBytes / widest;
    if (end >= elements) {
        return elements - first;
    }
    if (destination_type != nullptr && destination_type->is_mx()) {
        end -= end % descriptor.shape[kLastAxis] % kBlockElements;
    }
    return end - first;
}

const StridedLayout* Transfer::indexed() const {
    if (!has_index(descriptor)) {
        return nullptr;
    }
    return descriptor.opcode == MAIA_OPCODE_GATHER ? &source : &destination;
}

}  // namespace maia
