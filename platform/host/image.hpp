// Packs programs into the firmware image that <maia/image.h> lays out. Free of SystemC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "models/common/address.hpp"

namespace maia {

/// A program for one processor, checked against the memory that it is to run from.
struct FirmwareProgram {
    struct Segment {
        Address address = 0;
        std::vector<uint8_t> contents;
        uint64_t memory_size = 0;  ///< Zeros follow the contents.
    };

    std::filesystem::path file;
    Address entry = 0;
    std::vector<Segment> segments;
};

/// Throws InputError unless the ELF file fits `memory`, which the message calls `memory_name`.
FirmwareProgram read_program(const std::filesystem::path& file, Range memory,
                             std::string_view memory_name);

/// The same for a ROM. It starts at its first address, and clears its own RAM.
FirmwareProgram read_rom_program(const std::filesystem::path& file);

struct ImageEntry {
    maia_level role;
    uint16_t core;  ///< From maia_image_core, or MAIA_IMAGE_ANY_CORE.
    const FirmwareProgram* program;
};

/// Entries with the same program share its contents. Throws InputError past the format's limits.
std::vector<uint8_t> pack_image(std::span<const ImageEntry> entries);

}  // namespace maia
