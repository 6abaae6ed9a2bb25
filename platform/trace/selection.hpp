// The parts of the node that --trace-only names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/common/component.hpp"

namespace maia::trace {

/// Every component that has been built, in an order that does not depend on how.
std::vector<Component*> built_components();

class Selection {
public:
    /// No patterns select everything. One that matches no component is an InputError.
    Selection(std::vector<std::string> patterns, std::span<Component* const> components);

    /// Whether a pattern matches the path, or anything that it lies in.
    bool holds(std::string_view path) const;

private:
    std::vector<std::string> patterns_;
};

}  // namespace maia::trace
