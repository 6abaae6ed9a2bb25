#include "firmware/host/llm/partition.hpp"

#include <algorithm>

namespace maia::llm {

Share share_of(uint32_t total, size_t part, size_t parts, uint32_t unit) {
    const uint64_t units = (total + unit - 1) / unit;
    const auto boundary = [&](size_t before) {
        return static_cast<uint32_t>(
            std::min<uint64_t>(total, (units * before + parts - 1) / parts * unit));
    };
    return {boundary(part), boundary(part + 1) - boundary(part)};
}

uint32_t depth_of(const Config& config, Product product) {
    switch (product) {
        case kOutput: return config.heads * config.head_size;
        case kDown: return config.intermediate;
        default: return config.hidden;
    }
}

Partition::Partition(const Config& config, size_t rank, size_t ranks)
    : kv_heads(share_of(config.kv_heads, rank, ranks, 1)),
      hidden(share_of(config.hidden, rank, ranks, 1)),
      intermediate(share_of(config.intermediate, rank, ranks, 1)),
      vocabulary(share_of(config.vocabulary, rank, ranks, 1)),
      rows{kv_heads.count * (config.group_size() + 2) * config.head_size, hidden.count,
           2 * intermediate.count, hidden.count, vocabulary.count} {}

std::vector<StoredMatrix> Partition::pieces(const Model& model, Product product,
                                            uint32_t layer) const {
    const Layer& weights = model.layers[layer];
    const auto part = [](const StoredMatrix& matrix, Share share) {
        return matrix.slice(share.first, share.count);
    };
    switch (product) {
        case kOutput: return {part(weights.output, hidden)};
        case kGateUp: return {part(weights.gate, intermediate), part(weights.up, intermediate)};
        case kDown: return {part(weights.down, hidden)};
        case kLogits: return {part(model.head, vocabulary)};
        case kQkv: break;
    }
    const uint32_t size = model.config.head_size;
    const uint32_t queries = model.config.group_size() * size;
    std::vector<StoredMatrix> heads;
    for (uint32_t head = kv_heads.first; head < kv_heads.end(); ++head) {
        heads.push_back(weights.query.slice(head * queries, queries));
        heads.push_back(weights.key.slice(head * size, size));
        heads.push_back(weights.value.slice(head * size, size));
    }
    return heads;
}

}  // namespace maia::llm
