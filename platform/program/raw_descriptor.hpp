// The `descriptor` step, which spells a descriptor out field by field, right or wrong.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "platform/program/operand_reader.hpp"

namespace maia {

/// Sets the step's operation. Only the form of each field is checked.
void read_raw_descriptor(const YamlNode& fields, const OperandReader& operands, Step& step);

/// "name: value" for each field of the operation that is not zero. `spell_address` is told the
/// multicast that goes with an address.
std::vector<std::string> spell_raw_descriptor(
    const maia_descriptor& descriptor,
    const std::function<std::string(Address, const Multicast&)>& spell_address);

}  // namespace maia
