// What holds for the operations of every kind of engine. Neither NOP nor CHAIN is one.
#pragma once

#include <maia/regs/queue.h>

#include <optional>
#include <string_view>
#include <vector>

#include "platform/program/operand_reader.hpp"

namespace maia {

/// The steps that name an operation, on that kind of engine.
std::vector<std::string_view> verbs_of(maia_engine engine);

/// Sets the step's operation from its fields. The verb must be one of the queue's.
void read_operation(std::string_view verb, const YamlNode& fields, const OperandReader& operands,
                    Step& step);

/// Why the queue's engine would refuse the operation, if it would.
std::optional<maia_queue_error> find_operation_flaw(const maia_descriptor& descriptor,
                                                    const Location& queue);

/// What an operation without a flaw writes to its destinations.
uint64_t bytes_written_by(const maia_descriptor& descriptor);

}  // namespace maia
