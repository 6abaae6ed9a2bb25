// maia-vp run FILE.yaml

#include "platform/cli/commands.hpp"
#include "platform/cli/session.hpp"
#include "platform/program/runner.hpp"
#include "platform/report/summary.hpp"

namespace maia {

Outcome run_program_command(const Options& options) {
    const PlatformConfig& config = options.configuration.platform;
    ProgramRunner runner(*options.operand, config);
    const Firmware firmware = chosen_firmware(options);
    Session session(options, config, firmware, runner.files());
    const auto work = [&] {
        session.host().boot(firmware);
        session.print(boot_headline(session.host()));
        ProgramSummary summary;
        runner.run(session.host());
        session.print(summary.text(runner.report()));
    };
    return session.run(work, runner.report());
}

}  // namespace maia
