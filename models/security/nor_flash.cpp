#include "models/security/nor_flash.hpp"

namespace maia {

void NorFlash::read(uint32_t offset, std::span<uint8_t> data) const {
    for (uint8_t& byte : data) {
        const auto sector = sectors_.find(offset / MAIA_FLASH_SECTOR_SIZE);
        byte = sector != sectors_.end() ? sector->second[offset % MAIA_FLASH_SECTOR_SIZE] : kErased;
        ++offset;
    }
}

void NorFlash::program(uint32_t offset, std::span<const uint8_t> data, Completeness completeness) {
    for (const uint8_t byte : data) {
        if (byte != kErased) {
            std::vector<uint8_t>& sector = sectors_[offset / MAIA_FLASH_SECTOR_SIZE];
            sector.resize(MAIA_FLASH_SECTOR_SIZE, kErased);
            sector[offset % MAIA_FLASH_SECTOR_SIZE] &= byte | ~bits_reached(completeness);
        }
        ++offset;
    }
}

void NorFlash::erase(uint32_t sector_offset, Completeness completeness) {
    const auto sector = sectors_.find(sector_offset / MAIA_FLASH_SECTOR_SIZE);
    if (sector == sectors_.end()) {
        return;
    }
    if (completeness.passed >= completeness.whole) {
        sectors_.erase(sector);
        return;
    }
    for (uint8_t& byte : sector->second) {
        byte |= bits_reached(completeness);
    }
}

void NorFlash::declare_state(State& state) {
    state.field("sectors", sectors_);
    state.field("random", random_);
}

uint8_t NorFlash::bits_reached(Completeness completeness) {
    if (completeness.passed >= completeness.whole) {
        return UINT8_MAX;
    }
    unsigned bits = 0;
    for (unsigned bit = 1; bit <= UINT8_MAX; bit <<= 1) {
        bits |= random_.below(completeness.whole) < completeness.passed ? bit : 0;
    }
    return static_cast<uint8_t>(bits);
}

}  // namespace maia
