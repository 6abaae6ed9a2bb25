#include "platform/host/image.hpp"

#include <fmt/format.h>
#include <maia/image.h>
#include <openssl/sha.h>

#include <algorithm>
#include <map>

#include "platform/config/place.hpp"
#include "platform/debug/elf_file.hpp"
#include "platform/host/bytes.hpp"

namespace maia {

FirmwareProgram read_program(const std::filesystem::path& file, Range memory,
                             std::string_view memory_name) {
    const ElfFile elf(file);
    FirmwareProgram program{.file = file, .entry = elf.entry()};
    for (const ElfFile::Segment& segment : elf.segments_within(memory, memory_name)) {
        program.segments.push_back(
            {segment.address, {segment.bytes.begin(), segment.bytes.end()}, segment.size});
    }
    return program;
}

FirmwareProgram read_rom_program(const std::filesystem::path& file) {
    const Range rom = Range::at(MAIA_ROM_BASE, MAIA_ROM_SIZE);
    const Range ram = Range::at(MAIA_ROM_RAM_BASE, MAIA_ROM_RAM_SIZE);
    FirmwareProgram program = read_program(file, {rom.first, ram.last}, "the ROM and its RAM");
    const Place place(file.string());
    std::erase_if(program.segments, [&](const FirmwareProgram::Segment& segment) {
        return segment.contents.empty() && ram.contains(segment.address);
    });
    for (const FirmwareProgram::Segment& segment : program.segments) {
        if (!rom.contains(segment.address, std::max<uint64_t>(segment.contents.size(), 1))) {
            place.fail(
                fmt::format("the {} bytes to load at {:#x} do not lie in the ROM, {:#x} to {:#x}",
                            segment.contents.size(), segment.address, rom.first, rom.last));
        }
    }
    if (program.entry != rom.first) {
        place.fail(fmt::format("the entry point is {:#x}, but a DCP leaves reset at {:#x}",
                               program.entry, rom.first));
    }
    return program;
}

std::vector<uint8_t> pack_image(std::span<const ImageEntry> entries) {
    size_t count = 0;
    for (const ImageEntry& entry : entries) {
        count += entry.program->segments.size();
    }
    const Place option("--firmware");
    if (count > MAIA_IMAGE_MAX_SEGMENTS) {
        option.fail(fmt::format("the programs of one XPU have {} segments, and an image holds {}",
                                count, MAIA_IMAGE_MAX_SEGMENTS));
    }

    std::vector<uint8_t> image(sizeof(maia_image_header) + count * sizeof(maia_image_segment));
    std::vector<maia_image_segment> table;
    std::map<const FirmwareProgram::Segment*, uint32_t> offsets;
    for (const auto& [role, core, program] : entries) {
        for (const FirmwareProgram::Segment& segment : program->segments) {
            const auto [offset, is_new] = offsets.emplace(&segment, image.size());
            if (is_new) {
                image.insert(image.end(), segment.contents.begin(), segment.contents.end());
            }
            if (image.size() > MAIA_SRAM_LIMIT) {
                option.fail("the programs of one XPU are larger than any boot SRAM");
            }
            table.push_back({
                .role = static_cast<uint16_t>(role),
                .core = core,
                .entry = static_cast<uint32_t>(program->entry),
                .address = static_cast<uint32_t>(segment.address),
                .offset = offset->second,
                .file_size = static_cast<uint32_t>(segment.contents.size()),
                .memory_size = static_cast<uint32_t>(segment.memory_size),
            });
        }
    }

    const maia_image_header header{
        .magic = MAIA_IMAGE_MAGIC,
        .version = MAIA_IMAGE_VERSION,
        .size = static_cast<uint32_t>(image.size()),
        .segment_count = static_cast<uint32_t>(count),
    };
    const auto after_header = std::ranges::copy(bytes_of(header), image.begin()).out;
    std::ranges::copy(bytes_of(std::span(table)), after_header);
    SHA256(&image[MAIA_IMAGE_HASHED_FROM], image.size() - MAIA_IMAGE_HASHED_FROM,
           &image[offsetof(maia_image_header, sha256)]);
    return image;
}

}  // namespace maia
