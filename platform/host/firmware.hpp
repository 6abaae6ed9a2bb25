// Which firmware each processor runs, and the images that carry it. Free of SystemC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/common/address.hpp"
#include "platform/host/image.hpp"
#include "platform/node/config.hpp"

namespace maia {

class Firmware {
public:
    /// The stock firmware of `stock_folder` (share/maia-vp/firmware), changed by the values of
    /// --firmware: `ROLE=FILE.elf`, `CORE=FILE.elf` or `image=FILE`. Throws InputError.
    Firmware(const PlatformConfig& config, const std::filesystem::path& stock_folder,
             std::span<const std::string> choices);

    /// What each DCP's ROM holds.
    const FirmwareProgram& rom() const { return *rom_; }

    /// What the host offers that XPU's ROM.
    const std::vector<uint8_t>& image(unsigned xpu) const {
        return packed_ ? *packed_ : images_.at(xpu);
    }

    /// Whether --firmware chose any part of the image, which the flash must then not override.
    bool is_chosen() const { return is_chosen_; }

    /// The ELF files whose code a core runs, for naming source lines: a DCP has the ROM's too.
    /// A ready-packed image comes with none, and nor does one that may be in the flash.
    std::vector<std::filesystem::path> elf_files(Unit core) const;

private:
    using Program = std::shared_ptr<const FirmwareProgram>;

    void choose(const PlatformConfig& config, const std::string& choice);
    std::vector<uint8_t> pack(const PlatformConfig& config, unsigned xpu) const;

    bool is_chosen_ = false;
    bool may_come_from_flash_ = false;
    Program rom_;
    std::map<maia_level, Program> by_role_;
    std::map<Unit, Program> by_core_;
    std::optional<std::vector<uint8_t>> packed_;
    std::vector<std::vector<uint8_t>> images_;
};

}  // namespace maia
