#include "platform/secure/inspection.hpp"

#include <fmt/format.h>
#include <maia/slot.h>

#include <map>

#include "models/common/address.hpp"
#include "platform/host/bytes.hpp"
#include "platform/secure/fuse_file.hpp"

namespace maia {

namespace {

std::string labelled(std::string_view label, std::string_view value) {
    return fmt::format("  {:18}{}\n", label, value);
}

std::string program_name(const maia_image_segment& segment) {
    constexpr std::array kRoleNames{"dcp", "ccp", "tcp"};
    if (segment.role >= kRoleNames.size()) {
        return fmt::format("role {}", segment.role);
    }
    const char* role = kRoleNames.at(segment.role);
    if (segment.core == MAIA_IMAGE_ANY_CORE) {
        return role;
    }
    return fmt::format("{} of {}", role, unit_name(maia_device_unit(0) + segment.core));
}

std::string programs_of(const PackedImage& image) {
    struct Program {
        uint64_t bytes = 0;
        uint32_t entry = 0;
    };
    std::map<std::string, Program> programs;
    for (const maia_image_segment& segment : image.segments()) {
        Program& program = programs[program_name(segment)];
        program.bytes += segment.file_size;
        program.entry = segment.entry;
    }
    std::string text;
    for (const auto& [name, program] : programs) {
        text += labelled("program", fmt::format("{}: {} bytes, entry {:#x}", name, program.bytes,
                                                program.entry));
    }
    return text;
}

Inspection inspect_slot(std::span<const uint8_t> slot) {
    const auto header = from_bytes<maia_slot_header>(slot);
    if (maia_slot_is_blank(&header)) {
        return {"blank\n"};
    }
    if (!maia_slot_is_committed(&header)) {
        return {"not committed\n", false};
    }
    const std::string state = fmt::format(
        "sequence {}, {}\n", header.label.sequence,
        maia_slot_is_confirmed(&header) ? "confirmed"
                                        : fmt::format("on trial, started {} of {} times",
                                                      maia_slot_trials(&header), MAIA_SLOT_TRIALS));
    const auto room = slot.subspan(MAIA_SLOT_IMAGE_OFFSET);
    const auto contents = room.first(std::min<size_t>(header.label.size, room.size()));
    if (const auto flaw = PackedImage::flaw_in(contents)) {
        return {fmt::format("{}  {}\n", state, *flaw), false};
    }
    const Inspection image = inspect(PackedImage(contents, {}));
    return {state + image.text, image.is_sound};
}

bool is_flash(std::span<const uint8_t> contents) {
    if (contents.empty() ||
        contents.size() % (uint64_t{MAIA_SLOTS} * MAIA_FLASH_SECTOR_SIZE) != 0) {
        return false;
    }
    const auto first = from_bytes<maia_slot_header>(contents);
    const auto second =
        from_bytes<maia_slot_header>(contents.subspan(contents.size() / MAIA_SLOTS));
    // Whatever has been cut short, the bits that the magic number leaves set are still set.
    return (first.label.magic & MAIA_SLOT_MAGIC) == MAIA_SLOT_MAGIC ||
           (second.label.magic & MAIA_SLOT_MAGIC) == MAIA_SLOT_MAGIC;
}

Inspection inspect_flash(std::span<const uint8_t> contents) {
    const size_t slot_size = contents.size() / MAIA_SLOTS;
    Inspection all;
    for (unsigned slot = 0; slot < MAIA_SLOTS; ++slot) {
        const Inspection one = inspect_slot(contents.subspan(slot * slot_size, slot_size));
        all.text += fmt::format("Slot {}: {}", slot, one.text);
        all.is_sound = all.is_sound && one.is_sound;
    }
    return all;
}

}  // namespace

Inspection inspect(const PackedImage& image) {
    const maia_image_header header = image.header();
    Inspection result{.is_sound = image.hash_matches()};
    result.text = labelled("size", fmt::format("{} bytes", image.bytes().size())) +
                  labelled("sha256", hash_text(std::to_array(header.sha256)) +
                                         (result.is_sound ? "" : ", which does NOT match")) +
                  labelled("rollback counter", std::to_string(header.rollback_counter)) +
                  programs_of(image);
    if (header.signature_size == 0) {
        result.text += labelled("signature", "none");
        return result;
    }
    const bool is_valid = image.signature_is_valid();
    result.is_sound = result.is_sound && is_valid;
    result.text += labelled("signature", is_valid ? "Ed25519, valid" : "NOT valid");
    if (const auto signature = image.signature()) {
        result.text += labelled("key hash", hash_text(sha256(signature->key)));
    }
    return result;
}

Inspection inspect(std::string_view contents, const Place& file) {
    const std::span<const uint8_t> bytes = bytes_of(std::span(contents));
    if (contents.starts_with(kFuseFileMagic)) {
        const FuseValues fuses = decode_fuses(contents, file);
        return {"Fuses\n" +
                labelled("key hash", fuses.has_key() ? hash_text(fuses.key_hash) : "none") +
                labelled("rollback counter", std::to_string(fuses.rollback_counter()))};
    }
    if (from_bytes<uint32_t>(bytes) == MAIA_IMAGE_MAGIC) {
        const Inspection image = inspect(PackedImage(bytes, file));
        return {"Firmware image\n" + image.text, image.is_sound};
    }
    if (is_flash(bytes)) {
        return inspect_flash(bytes);
    }
    if (contents.find("-----BEGIN") == std::string_view::npos) {
        file.fail("not a firmware image, a key in PEM, a flash file or a fuse file");
    }
    return {hash_text(sha256(SigningKey(contents, file).public_key())) + "\n"};
}

}  // namespace maia
