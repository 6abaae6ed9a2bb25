// maia-vp run FILE.elf

#include <fmt/format.h>

#include "platform/cli/commands.hpp"
#include "platform/cli/session.hpp"
#include "platform/config/names.hpp"
#include "platform/debug/elf_file.hpp"

namespace maia {

namespace {

Unit chosen_core(const Options& options) {
    const Place place("--on");
    const std::vector<Unit> cores =
        cores_matching(options.configuration.platform, options.on, place);
    if (cores.size() > 1) {
        place.fail(fmt::format("{} matches {} cores, and a bare-metal program runs on one",
                               quote(options.on), cores.size()));
    }
    return cores.front();
}

}  // namespace

Outcome run_bare_metal_command(const Options& options) {
    const Unit core = chosen_core(options);
    const ElfFile elf(*options.operand);
    const std::vector<ElfFile::Segment> segments = elf.segments_within(
        Range::at(MAIA_RAM_BASE, kBareMetalRamSize), "the RAM of " + core_name(core));

    PlatformConfig config = options.configuration.platform;
    for (LevelConfig* level : {&config.xpu.device, &config.xpu.cluster, &config.xpu.tile}) {
        level->core.bare_metal_core = core;
    }
    Session session(options, config, [&](Unit unit) {
        return std::vector<std::filesystem::path>(unit == core ? 1 : 0, elf.path());
    });
    Processor& processor = session.processor(core);
    for (const ElfFile::Segment& segment : segments) {
        if (!options.resumed) {
            processor.load(segment.address, segment.bytes);  // The RAM starts as zeros.
        }
    }
    processor.run_from(elf.entry());
    return session.run(
        [&] { session.simulation().run_until([] { return false; }, kNever, Resumable::kYes); });
}

}  // namespace maia
