// What maia-llm says on standard error of where the time and the bytes went.
#pragma once

#include <string>

#include "firmware/host/llm/traffic.hpp"

namespace maia::llm {

struct Phase {
    uint64_t tokens = 0;
    uint64_t time_ns = 0;  ///< On the device's clock.
    Traffic bytes;
};

struct Report {
    Phase load, prefill, handover, decode;
};

/// A table with a row for each phase that has taken place.
std::string tabulate(const Report& report);

}  // namespace maia::llm
