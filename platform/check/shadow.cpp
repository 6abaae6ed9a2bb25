#include "platform/check/shadow.hpp"

#include <cstring>

namespace maia {

void ShadowMap::compact(const std::function<void(Value)>& keep) {
    for (auto& [key, root] : roots_) {
        root = compact_slot(root, keep);
    }
}

ShadowMap::Slot ShadowMap::compact_slot(Slot slot, const std::function<void(Value)>& keep) {
    if (slot < kIsNode) {
        keep(slot);
        return slot;
    }
    Slot previous = kIsNode;
    for (Slot& child : nodes_[slot - kIsNode]) {
        if (child >= kIsNode || child != previous) {
            previous = child = compact_slot(child, keep);
        }
    }
    return merge(slot - kIsNode);
}

ShadowMap::Slot ShadowMap::split(Value value) {
    if (spare_.empty()) {
        spare_.push_back(nodes_.size());
        nodes_.emplace_back();
    }
    const uint32_t node = spare_.back();
    spare_.pop_back();
    nodes_[node].fill(value);
    return node + kIsNode;
}

ShadowMap::Slot ShadowMap::merge(size_t node) {
    // No two slots hold the same node, so slots that are all equal hold a value.
    const Node& slots = nodes_[node];
    if (std::memcmp(slots.data(), &slots[1], sizeof slots - sizeof(Slot)) != 0) {
        return node + kIsNode;
    }
    spare_.push_back(node);
    leaf_key_ = kNoKey;
    return slots[0];
}

}  // namespace maia
