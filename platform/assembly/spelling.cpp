#include "platform/assembly/spelling.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include <vector>

namespace maia {

namespace {

std::string spell_node(const YamlNode& node) {
    std::vector<std::string> parts;
    if (node.kind() == YamlNode::Kind::kScalar) {
        return spell_text(node.text());
    }
    if (node.kind() == YamlNode::Kind::kList) {
        for (const YamlNode* item : node.items("a list")) {
            parts.push_back(spell_node(*item));
        }
        return fmt::format("[{}]", fmt::join(parts, ", "));
    }
    for (const auto& [key, value] : node.entries("a map")) {
        parts.push_back(fmt::format("{}: {}", spell_node(key), spell_node(value)));
    }
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace

std::string spell_text(std::string_view text) {
    YAML::Emitter emitter;
    if (text.find_first_of("[]{},:?<") != std::string_view::npos) {
        emitter << YAML::DoubleQuoted;
    }
    emitter << std::string(text);
    return emitter.c_str();
}

std::string spell_declarations(const YamlNode& root) {
    std::string text;
    for (const std::string_view section : {"buffers", "semaphores"}) {
        text += fmt::format("{}:\n", section);
        if (const YamlNode* node = root.find(section)) {
            for (const auto& [name, fields] : node->entries(section)) {
                text += fmt::format("  {}: {}\n", spell_node(name), spell_node(fields));
            }
        }
    }
    return text;
}

}  // namespace maia
