#include "platform/trace/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/config/names.hpp"

namespace maia::trace {

std::vector<Component*> built_components() {
    std::vector<Component*> components;
    for (sc_core::sc_object* object : sc_core::sc_get_top_level_objects()) {
        if (auto* root = dynamic_cast<Component*>(object)) {
            std::ranges::copy(root->subtree(), std::back_inserter(components));
        }
    }
    std::ranges::sort(components, std::less<std::string_view>{}, &Component::name);
    return components;
}

Selection::Selection(std::vector<std::string> patterns, std::span<Component* const> components)
    : patterns_(std::move(patterns)) {
    std::vector<std::string_view> names;
    std::ranges::transform(components, std::back_inserter(names), &Component::name);
    for (const std::string& pattern : patterns_) {
        if (std::ranges::none_of(names, [&](auto name) { return name_matches(pattern, name); })) {
            const std::string slip = did_you_mean(pattern, names);
            Place("--trace-only")
                .fail(fmt::format("no component matches {}{}", quote(pattern),
                                  slip.empty() ? "; maia-vp describe lists them" : slip));
        }
    }
}

bool Selection::holds(std::string_view path) const {
    const auto covers = [path](std::string_view pattern) {
        size_t end = path.find('.');
        for (auto dots = std::ranges::count(pattern, '.'); dots > 0 && end < path.size(); --dots) {
            end = path.find('.', end + 1);
        }
        return name_matches(pattern, path.substr(0, end));
    };
    return patterns_.empty() || std::ranges::any_of(patterns_, covers);
}

}  // namespace maia::trace
