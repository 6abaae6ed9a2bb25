// Finds the words of a program for one descriptor's operation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/assembly/view_spelling.hpp"
#include "platform/program/operand_reader.hpp"

namespace maia {

/// `verb: {entries}`.
struct Phrase {
    std::string verb;
    std::vector<std::string> entries;
};

/// Appends the entries for `add`, `round` and `seed`, where they are needed.
void spell_mode(const maia_descriptor& operation, std::vector<std::string>& entries);

/// The step of the queue's engine that gives exactly these bytes, or else a `descriptor` step.
/// The tag, the key and the semaphores must be zero.
Phrase lift(const maia_descriptor& operation, const BufferMap& buffers,
            const OperandReader& operands);

}  // namespace maia
