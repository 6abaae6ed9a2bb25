// The model's arithmetic, as schedules of descriptors.
#pragma once

#include "firmware/host/llm/placement.hpp"
#include "firmware/host/llm/schedule.hpp"

namespace maia::llm {

struct PassShape {
    uint32_t tokens = 1;
    uint32_t span = 0;      ///< Attention reads this much of the cache, and masks what is to come.
    bool predicts = false;  ///< Whether it appends the likeliest next token to the tokens.
};

/// Runs the tokens at each hub's `positions` through the model, and moves those on by as many. So
/// it can be repeated without the host, for as long as they stay within the span.
Schedule schedule_pass(const Placement& placement, const PassShape& shape);

/// Copies the first positions of the cache, and the token after them, to a like placement.
/// `buffers` are those of both.
Schedule schedule_handover(const Placement& from, const Placement& to, uint32_t positions,
                           const std::set<uint64_t>& buffers);

}  // namespace maia::llm
