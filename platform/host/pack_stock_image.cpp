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
    const auto entry = [&](maia_level role) {
        return maia::ImageEntry{role, MAIA_IMAGE_ANY_CORE, &programs[role]};
    };
    const std::array entries{entry(MAIA_LEVEL_DEVICE), entry(MAIA_LEVEL_CLUSTER),
                             entry(MAIA_LEVEL_TILE)};
    const std::vector<uint8_t> image = maia::pack_image(entries);

    maia::OutputFile output(arguments.at(programs.size()), {});
    output.write({reinterpret_cast<const char*>(image.data()), image.size()});
    output.close();
    output.commit();
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
