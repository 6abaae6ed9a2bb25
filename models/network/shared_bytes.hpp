// Bytes that a packet shares with the copy that is kept for sending it again. Free of SystemC.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "models/common/state.hpp"

namespace maia {

class SharedBytes {
public:
    /// Buffers of this size, a full packet's, are kept for the next packet.
    static constexpr uint32_t kUsualSize = 4096;

    SharedBytes() = default;

    /// Their values are unspecified.
    explicit SharedBytes(uint32_t size);

    SharedBytes(const SharedBytes& other) : owners_(other.owners_), size_(other.size_) {
        if (owners_ != nullptr) {
            ++*owners_;
        }
    }

    SharedBytes(SharedBytes&& other) noexcept
        : owners_(std::exchange(other.owners_, nullptr)), size_(std::exchange(other.size_, 0)) {}

    SharedBytes& operator=(SharedBytes other) noexcept {
        std::swap(owners_, other.owners_);
        std::swap(size_, other.size_);
        return *this;
    }

    ~SharedBytes() {
        if (owners_ != nullptr && --*owners_ == 0) {
            release();
        }
    }

    std::span<uint8_t> span() const {
        return {owners_ != nullptr ? reinterpret_cast<uint8_t*>(owners_ + 1) : nullptr, size_};
    }

    uint32_t size() const { return size_; }

    void declare_state(State& state);

private:
    void release() const;

    uint64_t* owners_ = nullptr;  ///< How many there are. The bytes follow it.
    uint32_t size_ = 0;
};

}  // namespace maia
