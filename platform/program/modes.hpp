// Reads the keys that set a descriptor's mode, for any engine.
#pragma once

#include <maia/descriptor.h>

#include "platform/config/yaml.hpp"

namespace maia {

/// Whether the key is there, and true.
inline bool is_set(const YamlNode& fields, std::string_view key) {
    const YamlNode* node = fields.find(key);
    if (node == nullptr) {
        return false;
    }
    const std::string& text = node->text("true or false");
    const bool is_true = text == "true" || text == "True" || text == "TRUE";
    if (!is_true && text != "false" && text != "False" && text != "FALSE") {
        node->fail_expecting("true or false");
    }
    return is_true;
}

/// The keys `round` and `seed`.
inline void read_rounding(const YamlNode& fields, maia_descriptor& descriptor) {
    const YamlNode* round = fields.find("round");
    const YamlNode* seed = fields.find("seed");
    if (round != nullptr && round->text("a rounding") == "stochastic") {
        maia_round_stochastically(&descriptor,
                                  seed != nullptr ? seed->number("the seed", 0, UINT32_MAX) : 0);
    } else if (round != nullptr && round->text() != "nearest") {
        round->fail_expecting("nearest or stochastic");
    } else if (seed != nullptr) {
        seed->fail("'seed' needs 'round: stochastic'");
    }
}

}  // namespace maia
