// What a model's config.json says of its shape and its arithmetic.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace maia::llm {

struct Config {
    uint32_t hidden = 0;
    uint32_t intermediate = 0;
    uint32_t layers = 0;
    uint32_t heads = 0;
    uint32_t kv_heads = 0;
    uint32_t head_size = 0;
    uint32_t vocabulary = 0;
    uint32_t positions = 0;
    float norm_epsilon = 0;
    bool ties_embeddings = false;

    /// Of the rotary embedding, in radians a position: one for each pair of a head's elements.
    std::vector<float> frequencies;

    /// How many query heads share a key and a value.
    uint32_t group_size() const { return heads / kv_heads; }
};

/// Refuses what is not a Llama that we can run, by the name of the setting at fault.
Config read_config(const std::filesystem::path& file);

}  // namespace maia::llm
