// Finds the buffers, and the parts of them, that the steps of one queue name.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "platform/config/yaml.hpp"
#include "platform/program/program.hpp"

namespace maia {

struct Operand {
    size_t number;  ///< The buffer's index in the program's.
    const Buffer* buffer;
    View view;

    /// Strides count bytes, or MX elements.
    uint64_t stride_unit() const { return buffer->type->is_mx() ? 1 : buffer->type->scalar.size; }

    /// Of its first element, or of the block that holds that, from the start of its buffer.
    uint64_t byte_offset() const {
        return buffer->type->row_bytes(view.offset() - view.offset() % buffer->block());
    }

    /// For a destination, which `node` names: refuses a view that writes part of an MX block.
    void check_whole_blocks(const YamlNode& node) const;
};

/// The clusters and the tiles that a step writes in, a bit each. 0 stands for the queue's own.
struct Multicast {
    uint32_t clusters = 0;
    uint32_t tiles = 0;
};

class OperandReader {
public:
    OperandReader(const Program& program, const Location& queue);

    const Program& program() const { return program_; }
    const Location& queue() const { return queue_; }

    /// The buffer that a name means. With a multicast it is the first of the destinations.
    size_t find(std::string_view name, const Place& place, const Multicast& multicast = {}) const;

    /// NAME or NAME[INDEX], within the queue's reach.
    Operand read(const YamlNode& node, const Multicast& multicast = {}) const;

    /// Each instance of a buffer that a multicast writes.
    std::vector<size_t> find_all(std::string_view name, const Place& place,
                                 const Multicast& multicast) const;

private:
    const Program& program_;
    const Location& queue_;
    std::vector<IndexVariable> variables_;
};

}  // namespace maia
