// A step of the build: packs the stock programs into maia.img.
// usage: pack_stock_image DCP.elf CCP.elf TCP.elf IMAGE

#include <fmt/format.h>
#include <maia/image.h>

#include <array>

#include "platform/config/files.hpp"
#include "platform/host/image.hpp"

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const auto read = [&](maia_level role) {
        return maia::read_program(arguments.at(role),
                                  maia::Range::at(MAIA_RAM_BASE, MAIA_RAM_LIMIT),
                                  "a processor's RAM");
    };
    const std::array programs{read(MAIA_LEVEL_DEVICE), read(MAIA_LEVEL_CLUSTER),
                              read(MAIA_LEVEL_TILE)};
    std::vector<maia::ImageEntry> entries;
    for (const maia::FirmwareProgram& program : programs) {
        entries.push_back({static_cast<maia_level>(entries.size()), MAIA_IMAGE_ANY_CORE, &program});
    }
    const std::vector<uint8_t> image = maia::pack_image(entries);

    maia::OutputFile output(arguments.at(programs.size()), {});
    output.write({reinterpret_cast<const char*>(image.data()), image.size()});
    output.close();
    output.commit();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
