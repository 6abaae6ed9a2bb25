// The parameters of the flash, the fuses and the crypto block. Free of SystemC.
#pragma once

#include <cstdint>

#include "models/common/time.hpp"

namespace maia {

struct FlashConfig {
    uint64_t size = 0;
    Bandwidth bandwidth;  ///< Of the SPI bus.
    Time erase_time{};    ///< For a sector.
    Time program_time{};  ///< For a page, or any part of one.
};

struct CryptoConfig {
    Bandwidth hash_bandwidth;
    Time verify_time{};  ///< On top of hashing the message.
};

struct SecurityConfig {
    FlashConfig flash;
    CryptoConfig crypto;
    Time fuse_burn_time{};  ///< For a word.
};

}  // namespace maia
