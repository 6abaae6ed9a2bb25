// Bytes that cost host memory only where they have been written. Free of SystemC.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

namespace maia {

class SparseStore {
public:
    static constexpr uint64_t kPageSize = 0x10000;

    SparseStore() = default;
    ~SparseStore() { clear(); }

    SparseStore(const SparseStore&) = delete;
    SparseStore& operator=(const SparseStore&) = delete;

    void read(uint64_t offset, std::span<uint8_t> data) const;

    /// Zeros take no page where there is none. Returns false, having emitted SimulatorLimit, when
    /// the host has no memory left for us.
    bool write(uint64_t offset, std::span<const uint8_t> data);

    /// The start of the page that holds `offset`, or null if it has never been written.
    uint8_t* page_around(uint64_t offset) const;

    /// Makes all of it zero again. Pointers to its pages are then no longer valid.
    void clear();

    size_t page_count() const { return pages_.size(); }

private:
    std::unordered_map<uint64_t, uint8_t*> pages_;
};

}  // namespace maia
