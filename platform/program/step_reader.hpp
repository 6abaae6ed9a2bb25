// Reads and checks the steps of one queue.
#pragma once

#include <vector>

#include "platform/config/yaml.hpp"
#include "platform/program/names.hpp"
#include "platform/program/program.hpp"

namespace maia {

/// To add an operation: give it a structure in `Step::Operation`, a function here that `read`
/// lists, and a case in lowering.cpp.
class StepReader {
public:
    StepReader(const Program& program, const Names& buffers, const Names& semaphores,
               const Location& queue);

    Step read(const YamlNode& node) const;

private:
    Step::Operation read_copy(const YamlNode& fields) const;
    Step::Operation read_fill(const YamlNode& fields) const;
    Operand read_operand(const YamlNode& node) const;
    std::vector<SemaphoreUse> read_waits(const YamlNode* node) const;
    std::vector<SemaphoreUse> read_signals(const YamlNode* node) const;
    SemaphoreUse read_use(const YamlNode& node) const;

    const Program& program_;
    const Names& buffers_;
    const Names& semaphores_;
    const Location& queue_;
    std::vector<IndexVariable> variables_;
};

}  // namespace maia
