// Finds the words of a program for one descriptor's operation.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/program/operand_reader.hpp"

namespace maia {

/// A program's buffers by their planned addresses.
using BufferMap = std::map<Address, const Buffer*>;

/// `verb: {entries}`.
struct Phrase {
    std::string verb;
    std::vector<std::string> entries;
};

/// A copy, fill, gather or scatter that gives exactly these bytes, or else a `descriptor` step.
/// The tag, the key and the semaphores must be zero.
Phrase lift(const maia_descriptor& operation, const BufferMap& buffers,
            const OperandReader& operands);

}  // namespace maia
