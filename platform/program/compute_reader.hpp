// Reads and checks the steps of a TTU or a TVP.
#pragma once

#include <string_view>

#include "models/compute/computation.hpp"
#include "platform/program/operand_reader.hpp"

namespace maia {

/// What a step calls the inputs of its descriptor. Those that it lacks are empty.
struct ComputeKeys {
    std::string_view source;
    std::string_view second;
    std::string_view constant;
};

ComputeKeys keys_of(const ComputeKind& kind);

/// Sets the step's operation from its fields.
void read_computation(const ComputeKind& kind, const YamlNode& fields,
                      const OperandReader& operands, Step& step);

}  // namespace maia
