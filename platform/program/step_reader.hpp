// Reads and checks the steps of one queue: their repeats, semaphores and keys.
#pragma once

#include <vector>

#include "platform/config/yaml.hpp"
#include "platform/program/operand_reader.hpp"
#include "platform/program/program.hpp"

namespace maia {

class StepReader {
public:
    StepReader(const Program& program, const Location& queue)
        : program_(program), queue_(queue), operands_(program, queue) {}

    /// Appends the steps of a list, each repeat followed by those inside it.
    void read(const YamlNode& list, std::vector<Step>& steps) const;

private:
    /// What the repeats around a step give it.
    struct Surroundings {
        unsigned depth = 0;
        uint64_t times = 1;
        uint32_t key = 0;
    };

    void read_block(const YamlNode& list, const Surroundings& around,
                    std::vector<Step>& steps) const;
    void read_repeat(const YamlNode& fields, const Surroundings& around,
                     std::vector<Step>& steps) const;
    std::vector<SemaphoreUse> read_waits(const YamlNode* node) const;
    std::vector<SemaphoreUse> read_signals(const YamlNode* node) const;
    SemaphoreUse read_use(const YamlNode& node) const;

    const Program& program_;
    const Location& queue_;
    OperandReader operands_;
};

}  // namespace maia
