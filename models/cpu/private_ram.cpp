#include "models/cpu/private_ram.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

namespace maia::riscv {
namespace {

static_assert(std::endian::native == std::endian::little, "guest values are copied as they lie");

/// The bytes, then a bit for each, with room for the 16-bit reads of `marked`.
uint64_t mapping_size(uint64_t size) {
    return size + size / 8 + sizeof(uint16_t);
}

/// Calls `visit(marks, mask)` for each byte of marks that a range of offsets touches.
template <typename Visit>
void visit_marks(uint8_t* marks, uint64_t offset, uint64_t size, Visit visit) {
    for (const uint64_t end = offset + size; offset < end;) {
        const uint64_t count = std::min(8 - offset % 8, end - offset);
        visit(marks[offset / 8], static_cast<uint8_t>(((1U << count) - 1) << offset % 8));
        offset += count;
    }
}

}  // namespace

PrivateRam::PrivateRam(uint64_t size) : size_(size) {
    void* mapping = mmap(nullptr, mapping_size(size), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot map a processor's RAM");
    }
    // With huge pages, each of hundreds of cores would pay megabytes for the kilobytes it uses.
    madvise(mapping, mapping_size(size), MADV_NOHUGEPAGE);
    bytes_ = static_cast<uint8_t*>(mapping);
    marks_ = bytes_ + size;
}

PrivateRam::~PrivateRam() {
    munmap(bytes_, mapping_size(size_));
}

void PrivateRam::mark(uint64_t address, uint64_t size) {
    visit_marks(marks_, address - kBase, size, [](uint8_t& marks, uint8_t mask) { marks |= mask; });
}

bool PrivateRam::unmark(uint64_t address, uint64_t size) {
    bool any = false;
    visit_marks(marks_, address - kBase, size, [&any](uint8_t& marks, uint8_t mask) {
        if ((marks & mask) != 0) {  // Writing zeros over zeros would allocate the page.
            marks &= ~mask;
            any = true;
        }
    });
    return any;
}

}  // namespace maia::riscv
