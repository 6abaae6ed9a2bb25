// What a DMA descriptor asks for, checked and worked out. Free of SystemC.
#pragma once

#include <maia/regs/descriptor.h>
#include <maia/regs/queue.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/dma/strided_layout.hpp"
#include "models/numerics/conversion.hpp"

namespace maia {

/// The most that one descriptor may move.
constexpr uint64_t kMaxOperationBytes = uint64_t{1} << 40;

/// The most that is read, or written to one place, in one instant.
constexpr uint64_t kChunkBytes = 0x10000;

/// Why the DMA engine of that unit would refuse the operation, if it would.
std::optional<maia_queue_error> find_flaw(const maia_descriptor& descriptor, Unit engine);

/// These two are for a descriptor without a flaw. The bytes are those of all its destinations.
uint64_t element_count(const maia_descriptor& descriptor);
uint64_t bytes_written(const maia_descriptor& descriptor);

struct Transfer {
    /// The descriptor must have no flaw, and move at least one element.
    explicit Transfer(const maia_descriptor& operation);

    /// How many elements the chunk has that starts with element `first`.
    uint64_t chunk_length(uint64_t first) const;

    /// The indexed operand, if there is one.
    const StridedLayout* indexed() const;

    maia_descriptor descriptor;
    uint64_t elements;
    StridedLayout source;
    StridedLayout destination;

    /// Null for raw elements.
    const DataType* source_type;
    const DataType* destination_type;

    unsigned value_size;  ///< Of a source element on its own, and of the pattern.
    bool has_source;
    bool is_padded;
    bool adds;
    bool converts;
    Rounding rounding;

    /// What is added to the destination's addresses for each of its copies.
    std::vector<uint64_t> displacements;
};

}  // namespace maia
