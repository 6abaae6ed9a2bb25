// maia-llm's command line.
#pragma once

#include <maia/descriptor.h>

#include <filesystem>
#include <optional>
#include <vector>

namespace maia::llm {

struct Options {
    std::filesystem::path model;
    std::vector<uint32_t> prompt;
    std::vector<uint32_t> stop_ids;
    uint32_t steps = 0;
    unsigned xpus = 1;
    unsigned tiles = 0;  ///< 0 if it is not given.
    bool splits = false;
    maia_type weights = MAIA_TYPE_F32;
    maia_type cache = MAIA_TYPE_F32;
};

/// Returns nothing if all that was asked for is the help, which it has then printed.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace maia::llm
