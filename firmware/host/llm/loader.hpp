// Brings matrices from their files to one XPU's HBM. Its DMA engine converts them on the way.
#pragma once

#include <maia/tensor.h>

#include "firmware/host/llm/checkpoint.hpp"
#include "firmware/host/llm/node.hpp"

namespace maia::llm {

class Loader {
public:
    Loader(Node& node, unsigned xpu);

    /// `to` has the shape of `from`.
    void load(const maia_tensor& to, const StoredMatrix& from);

    /// Loads what is left, and frees the staging buffer.
    void finish();

private:
    void flush();

    Node& node_;
    unsigned xpu_;
    uint64_t staging_;
    std::vector<uint8_t> staged_;
    std::vector<maia_descriptor> conversions_;
};

}  // namespace maia::llm
