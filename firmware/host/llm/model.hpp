// A Llama from a Hugging Face folder, checked from end to end before any device is opened.
#pragma once

#include "firmware/host/llm/checkpoint.hpp"
#include "firmware/host/llm/config.hpp"

namespace maia::llm {

struct Layer {
    StoredMatrix attention_norm, query, key, value, output;
    StoredMatrix mlp_norm, gate, up, down;
};

struct Model {
    explicit Model(const std::filesystem::path& folder);

    Config config;
    Checkpoint checkpoint;
    StoredMatrix embeddings;
    std::vector<Layer> layers;
    StoredMatrix final_norm;
    StoredMatrix head;
};

}  // namespace maia::llm
