#include "firmware/host/llm/loader.hpp"

#include <maia/compute.h>

namespace maia::llm {

namespace {

/// Room for the longest row.
constexpr uint64_t kStagingSize = MAIA_TVP_MAX_ROW * sizeof(float);

}  // namespace

Loader::Loader(Node& node, unsigned xpu)
    : node_(node), xpu_(xpu), staging_(node.allocate(maia_hbm_base(xpu, 0), kStagingSize)) {}

void Loader::load(const maia_tensor& to, const StoredMatrix& from) {
    for (uint32_t row = 0; row < from.rows;) {
        const uint64_t room = (kStagingSize - staged_.size()) / from.row_bytes();
        if (room == 0) {
            flush();
            continue;
        }
        const StoredMatrix piece = from.slice(row, std::min<uint64_t>(room, from.rows - row));
        conversions_.push_back(maia_move_descriptor(
            maia_slice(to, MAIA_ROWS, row, piece.rows),
            maia_matrix(staging_ + staged_.size(), piece.type, piece.rows, piece.columns)));
        staged_.insert(staged_.end(), piece.data, piece.data + piece.rows * piece.row_bytes());
        row += piece.rows;
    }
}

void Loader::flush() {
    node_.write(staging_, staged_);
    node_.run(maia_dma_queue(maia_device_unit(xpu_)), conversions_);
    staged_.clear();
    conversions_.clear();
}

void Loader::finish() {
    flush();
    node_.free(staging_);
}

}  // namespace maia::llm
