// Puts what --check has found into words.
#pragma once

#include <string>

#include "platform/check/core_tracker.hpp"
#include "platform/check/histories.hpp"
#include "platform/check/labels.hpp"
#include "platform/check/queue_order.hpp"

namespace maia {

std::string explain(const Hazard& finding, const Labels& labels, CoreTracker& cores);
std::string explain(const Tampering& tampering, const Labels& labels, CoreTracker& cores);

}  // namespace maia
