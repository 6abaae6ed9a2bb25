// maia-vp serve

#include <sys/stat.h>
#include <unistd.h>

#include "platform/cli/commands.hpp"
#include "platform/cli/session.hpp"
#include "platform/host/server.hpp"

namespace maia {

Outcome serve_command(const Options& options) {
    if (struct stat input{}; fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        Place("serve").fail("standard input is not a socket; this command is for libmaia to start");
    }
    refuse_stdio_consoles(options, "the application's");
    const PlatformConfig& config = options.configuration.platform;
    const Firmware firmware = chosen_firmware(options);
    Session session(options, config, firmware);
    return session.run(
        [&] { serve(session.host(), firmware, config.deadlock_after, STDIN_FILENO); });
}

}  // namespace maia
