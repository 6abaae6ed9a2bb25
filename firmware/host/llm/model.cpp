#include "firmware/host/llm/model.hpp"

#include <cstring>

#include "firmware/host/llm/errors.hpp"

namespace maia::llm {

namespace {

/// Of two matrices of one shape.
bool are_identical(const StoredMatrix& one, const StoredMatrix& other) {
    return one.type == other.type &&
           std::memcmp(one.data, other.data, one.rows * one.row_bytes()) == 0;
}

}  // namespace

Model::Model(const std::filesystem::path& folder)
    : config(read_config(folder / "config.json")), checkpoint(folder) {
    const uint64_t hidden = config.hidden;
    const uint64_t queries = uint64_t{config.heads} * config.head_size;
    const uint64_t keys = uint64_t{config.kv_heads} * config.head_size;
    const std::vector<uint64_t> table{config.vocabulary, hidden};
    const std::string embeddings_name = "model.embed_tokens.weight";
    const std::string head_name = "lm_head.weight";

    // Either name may be the one that was kept of a tied pair.
    const bool has_only_head =
        config.ties_embeddings && !checkpoint.has(embeddings_name) && checkpoint.has(head_name);
    embeddings = checkpoint.take(has_only_head ? head_name : embeddings_name, table);
    const bool has_head = !config.ties_embeddings || checkpoint.has(head_name);
    head = has_head ? checkpoint.take(head_name, table) : embeddings;
    if (config.ties_embeddings && has_head && !are_identical(head, embeddings)) {
        throw InputError("{}: tie_word_embeddings is true, but {} differs from {}", folder.string(),
                         head_name, embeddings_name);
    }
    for (uint32_t number = 0; number < config.layers; ++number) {
        const auto take = [&](const char* name, const std::vector<uint64_t>& shape) {
            return checkpoint.take(fmt::format("model.layers.{}.{}.weight", number, name), shape);
        };
        layers.push_back({
            .attention_norm = take("input_layernorm", {hidden}),
            .query = take("self_attn.q_proj", {queries, hidden}),
            .key = take("self_attn.k_proj", {keys, hidden}),
            .value = take("self_attn.v_proj", {keys, hidden}),
            .output = take("self_attn.o_proj", {hidden, queries}),
            .mlp_norm = take("post_attention_layernorm", {hidden}),
            .gate = take("mlp.gate_proj", {config.intermediate, hidden}),
            .up = take("mlp.up_proj", {config.intermediate, hidden}),
            .down = take("mlp.down_proj", {hidden, config.intermediate}),
        });
    }
    final_norm = checkpoint.take("model.norm.weight", {hidden});

    // To leave a tensor out would be to run another model, but for one that config.json implies.
    for (const std::string& name : checkpoint.rest()) {
        if (!name.ends_with("rotary_emb.inv_freq")) {
            throw InputError(
                "{} has the tensor {}, which is not supported in the Llama of its "
                "config.json",
                folder.string(), brief(name));
        }
    }
}

}  // namespace maia::llm
