// maia-vp control [CHECKPOINT]

#include <sys/stat.h>
#include <unistd.h>

#include "platform/cli/commands.hpp"
#include "platform/cli/resume.hpp"
#include "platform/cli/session.hpp"
#include "platform/config/input_copies.hpp"
#include "platform/control/controller.hpp"

namespace maia {

namespace {

/// Takes over a checkpoint of `boot` too.
Options restored_for_control(const Options& typed) {
    Options options = resumed_options(typed);
    if (options.command != Command::kControl && options.command != Command::kBoot) {
        Place(typed.operands.back()).fail("this is a checkpoint of 'run'; use 'maia-vp resume'");
    }
    if (options.save) {
        Place("--save").fail("applies only to boot, run and resume; a script has Node.save");
    }
    options.command = Command::kControl;
    options.operands = {"control"};
    input_copies().keep();
    return options;
}

}  // namespace

Outcome control_command(const Options& typed) {
    if (typed.resumed) {
        Place("resume").fail("this checkpoint is a Python script's; use maia_vp.Node.restore");
    }
    if (struct stat input{}; fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        Place("control").fail(
            "standard input is not a socket; this command is for Python to start");
    }
    const Options options = typed.operands.size() > 1 ? restored_for_control(typed) : typed;
    refuse_stdio_consoles(options, "the Python package's");
    const PlatformConfig& config = options.configuration.platform;
    const Firmware firmware = chosen_firmware(options);
    Session session(options, config, firmware);
    const auto write_checkpoint = [&](OutputFile& file) {
        if (options.check) {
            Place().fail("a checkpoint cannot hold what --check has seen");
        }
        session.write_checkpoint(file);
    };
    control::Controller controller(
        {config, firmware, session.node(), session.host(), session.injector(), write_checkpoint,
         [&](const ProgramReport& program) { return session.statistics(program, now()); }},
        STDIN_FILENO);
    if (options.resumed) {
        options.resumed->state->read_fields(
            [&](State& state) { state.group("work", [&] { controller.restore_faults(state); }); });
    }
    return session.run([&] { controller.work(); }, controller.report(),
                       [&](State& state) { controller.declare_state(state); });
}

}  // namespace maia
