#include "models/network/shared_bytes.hpp"

#include <vector>

namespace maia {

namespace {

std::vector<uint64_t*>& spare_buffers() {
    static auto* const instance = new std::vector<uint64_t*>;
    return *instance;
}

}  // namespace

SharedBytes::SharedBytes(uint32_t size) : size_(size) {
    if (std::vector<uint64_t*>& spare = spare_buffers(); size == kUsualSize && !spare.empty()) {
        owners_ = spare.back();
        spare.pop_back();
    } else {
        owners_ = new uint64_t[1 + (size + sizeof *owners_ - 1) / sizeof *owners_];
    }
    *owners_ = 1;
}

void SharedBytes::declare_state(State& state) {
    uint32_t size = size_;
    state.field("size", size);
    if (size != size_) {
        *this = SharedBytes(size);
    }
    std::span<uint8_t> bytes = span();
    state.field("bytes", bytes);
}

void SharedBytes::release() const {
    if (size_ == kUsualSize) {
        spare_buffers().push_back(owners_);
    } else {
        delete[] owners_;
    }
}

}  // namespace maia
