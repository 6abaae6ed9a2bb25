// What the command line asks to have traced. Free of SystemC.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace maia {

struct TraceOptions {
    std::optional<std::string> timeline;
    std::optional<std::string> register_log;
    std::optional<std::string> instruction_log;
    std::optional<std::string> coverage;
    std::optional<std::string> profile;

    /// The paths of the parts to trace; none for all.
    std::vector<std::string> only;

    bool follows_instructions() const { return instruction_log || coverage || profile; }
    bool has_output() const { return timeline || register_log || follows_instructions(); }
};

}  // namespace maia
