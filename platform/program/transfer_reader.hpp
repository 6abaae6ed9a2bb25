// Reads and checks the steps that move data.
#pragma once

#include <string_view>

#include "platform/program/operand_reader.hpp"

namespace maia {

/// Sets the step's operation from the fields of a "copy", "fill", "gather" or "scatter".
void read_transfer(std::string_view verb, const YamlNode& fields, const OperandReader& operands,
                   Step& step);

}  // namespace maia
