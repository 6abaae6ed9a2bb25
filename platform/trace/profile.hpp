// --profile: samples of the cores' call stacks, in the folded format of flame graph tools.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "platform/trace/log_file.hpp"
#include "platform/trace/programs.hpp"

namespace maia::trace {

class Profile {
public:
    /// A prime, so that few loops keep in step with it.
    static constexpr uint64_t kCyclesPerSample = 1009;

    /// Charges the cycles to where the core is. `programs` are those that it holds.
    void sample(Core& core, std::span<Program* const> programs, uint64_t cycles);

    void write(LogFile& file) const;

private:
    std::map<std::string, uint64_t> cycles_;  ///< By stack.
};

}  // namespace maia::trace
