// Finds the buffer, and the index into it, that an operand's address and strides stand for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/program/program.hpp"

namespace maia {

/// A program's buffers by their planned addresses.
using BufferMap = std::map<Address, const Buffer*>;

/// Null if there is none.
const Buffer* buffer_around(const BufferMap& buffers, Address address);

/// An axis of an operand.
struct Stride {
    int64_t count;
    int64_t stride;  ///< In bytes, or MX elements.
};

struct Indexing {
    const Buffer* buffer;
    std::vector<std::string> items;  ///< An integer or a slice for each axis of the buffer.
    std::vector<size_t> order;       ///< Which of the slices each of the strides has become.

    /// NAME or NAME[INDEX], as YAML.
    std::string text() const;
};

/// A guess, or nothing if a stride suits no axis of the buffer.
std::optional<Indexing> guess_indexing(const BufferMap& buffers, Address address, unsigned lane,
                                       const std::vector<Stride>& strides);

}  // namespace maia
